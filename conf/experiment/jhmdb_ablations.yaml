# @package _global_
# What each part of the 3D CNN and of the flow histograms is worth.
hydra:
  sweeper:
    params:
      dataset: jhmdb
      model: cnn3d_lstm,optical_flow
      ablation: all
