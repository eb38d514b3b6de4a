defaults:
  - temporal_head@_here_
  - _self_

views:
  features:
    _target_: actionbench.datamodules.features.views.Stretched
    frames: 16
