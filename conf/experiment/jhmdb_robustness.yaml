# @package _global_
# A network and an SVM under every corruption.
robustness: true
hydra:
  sweeper:
    params:
      dataset: jhmdb
      model: cnn3d_lstm,optical_flow
