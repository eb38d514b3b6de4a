defaults:
  - shared/motion_net@_here_
  - shared/clip@views.differences
  - _self_

about: A small 3D CNN on frame differences.
views:
  differences:
    _target_: actionbench.datamodules.video.views.FrameDifferences
