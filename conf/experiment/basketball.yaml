# @package _global_
# The video models on crops of basketball players.
hydra:
  sweeper:
    params:
      dataset: basketball
      model: frame_difference,optical_flow,cnn3d_lstm,transformer,cnn3d_lstm_motion,transformer_motion,dinov2,dinov2_flow,frozen_lstm,frozen_trn,frozen_transformer
