defaults:
  - shared/zoo@_here_
  - shared/batch_of_4
  - _self_

about: pytorchvideo's SlowFast R50, from Kinetics-400.
backbone: slowfast_r50
network:
  _target_: actionbench.baselines.video.zoo.PytorchVideo
