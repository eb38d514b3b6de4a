defaults:
  - shared/zoo@_here_
  - shared/batch_of_4
  - _self_

about: torchvision's MViTv2-S, from Kinetics-400.
backbone: mvit_v2_s
