defaults:
  - shared/zoo@_here_
  - shared/batch_of_8
  - _self_

about: torchvision's R(2+1)D-18, from Kinetics-400.
backbone: r2plus1d_18
