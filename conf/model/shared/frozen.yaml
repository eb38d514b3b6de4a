defaults:
  - dinov2@_here_
  - embeddings@views.embeddings
  - temporal_head@_here_
