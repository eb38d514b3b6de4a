defaults:
  - shared/joints@_here_
  - _self_

about: Four graph convolutions and a GRU, on joints with their velocity and acceleration.
views:
  joints: {channels: [position, velocity, acceleration]}
network:
  _target_: actionbench.baselines.skeleton.gcn_gru.GcnGru
  width: 96
  dropout: 0.0
lr: 8e-3
weight_decay: 0.05

ablations:
  no_derivatives:
    about: Without the joints' velocity and acceleration.
    views: {joints: {channels: [position]}}

search:
  network.width: {choices: [64, 128, 256]}
  network.dropout: {low: 0.1, high: 0.3}
  lr: {low: 1e-5, high: 1e-3, log: true}
  batch_size: {choices: [16, 32, 64]}
