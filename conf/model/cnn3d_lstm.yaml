defaults:
  - shared/cnn3d_rgb@_here_
  - shared/head/lstm@network.head
  - shared/cnn3d_ablations@_here_
  - _self_

about: Residual 3D convolutions, stacked LSTM layers and a fully connected head.
