defaults:
  - shared/probe@_here_
  - _self_

about: A linear probe on any frozen timm or transformers image model.
backbone: resnet18.a1_in1k
backbone_frames: 6
backbone_size: auto
weights_file: null
