defaults:
  - head/mean@network.head
  - _self_

network:
  _target_: actionbench.baselines.video.sequence.SequenceClassifier
  backbone:
    _target_: actionbench.baselines.video.residual.ResidualCnn
    _partial_: true
    widths: [16, 24, 48]
  fc_width: 0
  dropout: 0.2
lr: 3e-3
weight_decay: 0.05
schedule: cosine

search:
  lr: {low: 3e-4, high: 1e-2, log: true}
  weight_decay: {low: 1e-3, high: 0.3, log: true}
