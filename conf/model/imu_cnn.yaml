defaults:
  - shared/series@_here_
  - _self_

about: A residual 1D CNN on the inertial signals.
network:
  _target_: actionbench.baselines.imu.cnn.SignalCnn
  widths: [48, 64, 96, 128]
  dropout: 0.3
lr: 3e-3
weight_decay: 0.05

search:
  lr: {low: 3e-4, high: 1e-2, log: true}
  network.dropout: {low: 0.0, high: 0.5}
