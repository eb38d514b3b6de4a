# @package _global_
# The five shot models on real and on simulated free throws, with the richer features and each feature's effect.
hydra:
  sweeper:
    params:
      dataset: spl_freethrow,court_shots
      model: shot_svm,shot_knn,shot_xgboost,shot_bagging,shot_gru
      ablation: none,rich,no_shooting_elbow,no_guide_elbow,no_upper_arm_to_trunk,no_trunk_to_thigh,no_knee,no_ankle,no_arm_acceleration
