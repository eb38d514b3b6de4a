defaults:
  - shared/zoo@_here_
  - shared/batch_of_8
  - _self_

about: torchvision's S3D, from Kinetics-400.
backbone: s3d
