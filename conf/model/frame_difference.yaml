defaults:
  - shared/svm@_here_
  - shared/clip@views.energy
  - _self_

about: An SVM on the energy and edges of frame differences, pooled over a grid.
views:
  energy:
    _target_: actionbench.datamodules.video.descriptors.DifferenceGrid
