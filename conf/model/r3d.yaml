defaults:
  - shared/zoo@_here_
  - _self_

about: torchvision's R3D-18, from Kinetics-400.
backbone: r3d_18
