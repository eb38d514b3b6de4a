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
    views: {histograms: {boundaries: false}}
  no_focus:
    views: {histograms: {focus: false}}
