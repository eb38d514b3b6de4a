defaults:
  - shared/clip@views.frames
  - _self_

about: Factorised space-time attention over tubelets.
views:
  frames:
    _target_: actionbench.datamodules.video.views.Frames
network:
  _target_: actionbench.baselines.video.transformer.TubeletTransformer
  motion: false
  tubelet: [2, 8, 8]
  width: 64
  heads: 2
  spatial_layers: 2
  temporal_layers: 2
  dropout: 0.1
lr: 1e-3
weight_decay: 0.05
schedule: cosine

search:
  lr: {low: 1e-4, high: 3e-3, log: true}
  weight_decay: {low: 1e-3, high: 0.3, log: true}
  network.spatial_layers: {low: 1, high: 4}
