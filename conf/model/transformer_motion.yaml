defaults:
  - transformer
  - _self_

about: The tubelet transformer, behind a layer that computes optical flow.
network:
  motion: true
  tubelet: [2, 4, 4]  # The motion layer halves each side.
