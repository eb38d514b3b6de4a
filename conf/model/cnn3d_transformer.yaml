defaults:
  - shared/cnn3d@_here_
  - shared/head/attention@network.head
  - _self_

about: Residual 3D convolutions under a transformer over time.
