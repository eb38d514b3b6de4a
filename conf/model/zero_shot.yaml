defaults:
  - shared/embeddings@views.appearance
  - _self_

about: Matches frozen X-CLIP features with the class names, and uses no labels.
backbone: microsoft/xclip-base-patch32
backbone_frames: auto
backbone_size: auto
weights_file: null
descriptions_file: null
views:
  appearance: {pooling: mean, focus: false}
recognizer:
  _target_: actionbench.baselines.video.zero_shot.ZeroShot
