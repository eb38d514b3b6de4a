defaults:
  - joints@_here_
  - skeleton_frames_16
  - _self_

views:
  joints:
    turn: 1.0  # Cameras stand in other places.
    stretch: 0.3
    trim: 0.3
    bend: 0.25
    copies: 4
network:
  _target_: actionbench.baselines.skeleton.ctr_gcn.CtrGcn
  widths: [32, 32, 64]
  dropout: 0.3
lr: 8e-3
weight_decay: 0.2

ablations:
  ten_blocks:
    about: With the paper's ten blocks, for large datasets on a GPU.
    network: {widths: [64, 64, 64, 64, 128, 128, 128, 256, 256, 256]}
    lr: 2e-3

search:
  lr: {low: 1e-3, high: 2e-2, log: true}
  network.dropout: {low: 0.0, high: 0.5}
