defaults:
  - shared/text_probe@_here_
  - _self_

about: A linear probe on frozen X-CLIP features, which starts from the class names.
backbone: microsoft/xclip-base-patch32
