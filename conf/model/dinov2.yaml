defaults:
  - shared/probe@_here_
  - shared/dinov2@_here_
  - _self_

about: A linear probe on frozen DINOv2 features.
