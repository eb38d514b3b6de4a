defaults:
  - clip@views.frames
  - _self_

views:
  frames:
    _target_: actionbench.datamodules.video.views.Frames
network:
  _target_: actionbench.baselines.video.sequence.SequenceClassifier
  motion: false
  backbone:
    _target_: actionbench.baselines.video.residual.ResidualCnn
    _partial_: true
    widths: [16, 32, 64]
    conv3d: true
    pooling: true
  fc_width: 128
  dropout: 0.3
lr: 2e-3
weight_decay: 0.05
schedule: cosine

search:
  lr: {low: 2e-4, high: 5e-3, log: true}
  weight_decay: {low: 1e-3, high: 0.3, log: true}
  network.dropout: {low: 0.0, high: 0.5}
