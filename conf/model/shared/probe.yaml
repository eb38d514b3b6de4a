defaults:
  - embeddings@views.appearance
  - embeddings@views.trend
  - ridge_probe@_here_
  - _self_

views:
  appearance: {pooling: mean}
  trend: {pooling: trend}
