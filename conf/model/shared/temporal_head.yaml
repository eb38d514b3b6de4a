network:
  _target_: actionbench.baselines.video.sequence.SequenceClassifier
  backbone:
    _target_: actionbench.baselines.video.sequence.Steps
    _partial_: true
    dropout: 0.5
  fc_width: 0
  dropout: 0.3
lr: 1e-3
weight_decay: 0.05

search:
  lr: {low: 1e-4, high: 3e-3, log: true}
  network.backbone.dropout: {low: 0.0, high: 0.8}
