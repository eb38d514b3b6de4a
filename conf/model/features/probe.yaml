defaults:
  - /model/shared/ridge_probe@_here_
  - _self_

name: probe
about: A linear probe on features computed elsewhere.
views:
  appearance: {_target_: actionbench.datamodules.features.views.Pooled, pooling: mean}
  trend: {_target_: actionbench.datamodules.features.views.Pooled, pooling: trend}
