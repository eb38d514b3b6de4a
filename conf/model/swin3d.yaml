defaults:
  - shared/zoo@_here_
  - shared/batch_of_2
  - _self_

about: torchvision's Video Swin-T, from Kinetics-400.
backbone: swin3d_t
