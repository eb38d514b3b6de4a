# @package _global_
# The 3D CNN on its paper's 70/10/20 split, for the default 800 updates and for the paper's 12,000.
hydra:
  sweeper:
    params:
      dataset: jhmdb
      protocol: holdout
      model: cnn3d_lstm
      trainer.max_epochs: 40,600
