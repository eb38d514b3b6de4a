# @package _global_
# The 3D CNN, with and without the motion layer, and an SVM under every corruption.
robustness: true
hydra:
  sweeper:
    params:
      dataset: jhmdb
      model: cnn3d_lstm,cnn3d_lstm_motion,optical_flow
