defaults:
  - shared/svm@_here_
  - shared/clip@views.histograms
  - _self_

about: An SVM on histograms of optical flow and its boundaries.
views:
  histograms:
    _target_: actionbench.datamodules.video.descriptors.FlowHistograms

ablations:
  no_boundaries:
    about: Without the histograms of motion boundaries.
    views: {histograms: {boundaries: false}}
  no_focus:
    about: On the whole frame, in place of a window on what moves.
    views: {histograms: {focus: false}}
