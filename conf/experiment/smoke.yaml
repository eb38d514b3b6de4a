# @package _global_
# The four video families, a skeleton model and a wearable one, with their ablations, on the simulated court.
video:
  frames: 8
  size: 32
trainer:
  max_epochs: 10

hydra:
  sweeper:
    params:
      model: cnn3d_lstm,transformer,frame_difference,frame_difference_net,optical_flow,optical_flow_net,pose_transformer,imu_svm
      ablation: all
