# @package _global_
# The video models on J-HMDB, with source videos kept apart.
hydra:
  sweeper:
    params:
      dataset: jhmdb
      model: frame_difference,optical_flow,cnn3d_lstm,cnn3d_trn,cnn3d_transformer,transformer,cnn3d_lstm_motion,transformer_motion,probe,dinov2,dinov2_flow,frozen_lstm,frozen_trn,frozen_transformer
