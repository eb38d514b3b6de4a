defaults:
  - shared/svm@_here_
  - _self_

about: An SVM on histograms of optical flow.
views:
  histograms:
    _target_: actionbench.datamodules.video.descriptors.FlowHistograms
    frames: ${video.frames}
    size: ${video.size}
