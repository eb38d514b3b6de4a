# @package _global_
# One arm and one leg, with each person left out in turn.
hydra:
  sweeper:
    params:
      dataset: dsads
      protocol: leave_one_group_out
      protocol.refit: true
      model: imu_tree,imu_svm,imu_naive_bayes,imu_mlp,imu_cnn,imu_minirocket,imu_fusion
