defaults:
  - shared/cnn3d@_here_
  - shared/head/trn@network.head
  - _self_

about: Residual 3D convolutions under a Temporal Relation Network.
