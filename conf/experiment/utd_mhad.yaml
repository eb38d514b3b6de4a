# @package _global_
# Skeleton and inertial models, and their fusion, on the official split.
hydra:
  sweeper:
    params:
      dataset: utd_mhad
      protocol: official
      model: pose_transformer,gcn_gru,stgcn,minirocket,imu_tree,imu_svm,imu_naive_bayes,imu_mlp,imu_cnn,imu_minirocket,imu_fusion,skeleton_imu
