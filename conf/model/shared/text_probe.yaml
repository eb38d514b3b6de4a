defaults:
  - embeddings@views.appearance
  - embeddings@views.trend
  - _self_

weights_file: null
descriptions_file: null
backbone_frames: auto
backbone_size: auto
# These models learnt from whole scenes, which their sentences describe.
views:
  appearance: {pooling: mean, focus: false}
  trend: {pooling: trend, focus: false}
recognizer:
  _target_: actionbench.baselines.video.text_probe.TextProbe
  shares: [2, 1]
  alpha: 0.7

search:
  recognizer.alpha: {low: 0.03, high: 30.0, log: true}
