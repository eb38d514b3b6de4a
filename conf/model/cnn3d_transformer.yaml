defaults:
  - shared/cnn3d_rgb@_here_
  - shared/head/attention@network.head
  - _self_

about: Residual 3D convolutions under a transformer over time.
