defaults:
  - shared/joints@_here_
  - _self_

about: A compact ST-GCN++ on joints, their velocity and bones.
views:
  joints: {channels: [position, velocity, bone]}
network:
  _target_: actionbench.baselines.skeleton.stgcn.StGcn
  widths: [48, 96, 192]
  dropout: 0.3
lr: 3e-3
weight_decay: 0.05

search:
  lr: {low: 3e-4, high: 1e-2, log: true}
  network.dropout: {low: 0.0, high: 0.5}
