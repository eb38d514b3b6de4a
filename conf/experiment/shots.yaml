# @package _global_
# The five shot models, on real and on simulated free throws.
hydra:
  sweeper:
    params:
      dataset: spl_freethrow,court_shots
      model: shot_svm,shot_knn,shot_xgboost,shot_bagging,shot_gru
