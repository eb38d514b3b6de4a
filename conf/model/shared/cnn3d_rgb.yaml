defaults:
  - cnn3d@_here_
  - _self_

network:
  backbone:
    patch: 4
    zero_sum: 0.75
