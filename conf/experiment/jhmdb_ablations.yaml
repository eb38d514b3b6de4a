# @package _global_
# What each part of the 3D CNN and of the flow histograms is worth.
hydra:
  sweeper:
    params:
      dataset: jhmdb
      model: cnn3d_lstm,cnn3d_lstm_motion,optical_flow
      ablation: all
