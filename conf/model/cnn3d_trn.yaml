defaults:
  - shared/cnn3d_rgb@_here_
  - shared/head/trn@network.head
  - _self_

about: Residual 3D convolutions under a Temporal Relation Network.
