defaults:
  - shared/motion_net@_here_
  - shared/clip@views.flow
  - _self_

about: A small 3D CNN on optical flow.
views:
  flow:
    _target_: actionbench.datamodules.video.views.Flow
