defaults:
  - shared/probe@_here_
  - _self_

about: A linear probe on frozen V-JEPA 2 features.
backbone: facebook/vjepa2-vitl-fpc64-256
backbone_frames: 8
backbone_size: 176
weights_file: null
