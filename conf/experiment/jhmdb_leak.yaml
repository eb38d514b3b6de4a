# @package _global_
# What models gain when clips of one source video may lie on both sides.
hydra:
  sweeper:
    params:
      dataset: jhmdb
      protocol: kfold,shuffled
      model: frame_difference,optical_flow,cnn3d_lstm,cnn3d_lstm_motion,dinov2_flow
