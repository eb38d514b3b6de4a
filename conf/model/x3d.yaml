defaults:
  - shared/zoo@_here_
  - _self_

about: pytorchvideo's X3D-S, from Kinetics-400.
backbone: x3d_s
network:
  _target_: actionbench.baselines.video.zoo.PytorchVideo
