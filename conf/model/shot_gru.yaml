about: A GRU on a shot's seven features over the second before the key frame.
views:
  angles:
    _target_: actionbench.datamodules.skeleton.shot_views.ShotSeries
    repair: false
network:
  _target_: actionbench.baselines.skeleton.gru.SeriesGru
  width: 32
lr: 5e-3
weight_decay: 0.05
calibrate: true

ablations:
  repair:
    about: With implausible joint positions repaired first.
    views: {angles: {repair: true}}

search:
  lr: {low: 3e-4, high: 2e-2, log: true}
