defaults:
  - shared/svm@_here_
  - _self_

about: An SVM on the energy of frame differences, pooled over a grid.
views:
  energy:
    _target_: actionbench.datamodules.video.descriptors.DifferenceGrid
    frames: ${video.frames}
    size: ${video.size}
