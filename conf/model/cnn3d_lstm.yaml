about: Residual 3D convolutions, stacked LSTM layers and a fully connected head.
views:
  frames:
    _target_: actionbench.datamodules.video.views.Frames
    frames: ${video.frames}
    size: ${video.size}
network:
  _target_: actionbench.baselines.video.sequence.SequenceClassifier
  backbone:
    _target_: actionbench.baselines.video.residual.ResidualCnn
    _partial_: true
    widths: [16, 32, 64, 96]
    conv3d: true
    pooling: true
  head:
    _target_: actionbench.baselines.video.heads.Lstm
    _partial_: true
    width: 128
    layers: 2
  fc_width: 128
  dropout: 0.3
lr: 1e-3
weight_decay: 0.05
schedule: cosine

ablations:
  no_conv3d:
    network: {backbone: {conv3d: false}}
  no_lstm:
    network:
      head: {_target_: actionbench.baselines.video.heads.Mean, _partial_: true}
  no_pooling:
    network: {backbone: {pooling: false}}
  no_fc:
    network: {fc_width: 0}

search:
  lr: {low: 2e-4, high: 5e-3, log: true}
  weight_decay: {low: 1e-3, high: 0.3, log: true}
  network.dropout: {low: 0.0, high: 0.5}
