defaults:
  - shared/joints@_here_
  - _self_

about: A transformer over frames of joints, read by one learned query.
network:
  _target_: actionbench.baselines.skeleton.transformer.PoseTransformer
  width: 64
  heads: 4
  layers: 2
  feedforward: 2048
  dropout: 0.1
lr: 1e-3
weight_decay: 0.05

search:
  network.width: {choices: [64, 128, 256, 512]}
  network.heads: {choices: [4, 8, 16]}
  network.layers: {choices: [2, 4, 6]}
  lr: {low: 1e-5, high: 1e-3, log: true}
