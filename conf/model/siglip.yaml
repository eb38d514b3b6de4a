defaults:
  - shared/text_probe@_here_
  - _self_

about: A linear probe on frozen SigLIP features, which starts from the class names.
backbone: google/siglip-base-patch16-224
