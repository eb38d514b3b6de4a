# @package _global_
# The four video families, a skeleton model, a wearable one and two ablations, on the simulated court.
court:
  players: 20  # As many as the gate needs to see a drop of 5 points.
video:
  frames: 8
  size: 32
skeleton:
  frames: 12
trainer:
  max_epochs: 10

hydra:
  sweeper:
    params:
      model: cnn3d_lstm,transformer,frame_difference,optical_flow,pose_transformer,imu_svm
      ablation: none,no_lstm,no_pca
