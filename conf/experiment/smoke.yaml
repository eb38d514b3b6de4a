# @package _global_
# Every model and ablation on the simulated court, at a size that takes minutes.
video:
  frames: 8
  size: 32
trainer:
  max_epochs: 10

hydra:
  sweeper:
    params:
      model: cnn3d_lstm,transformer,frame_difference,frame_difference_net,optical_flow,optical_flow_net
      ablation: all
