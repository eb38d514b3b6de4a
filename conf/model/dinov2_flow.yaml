defaults:
  - shared/probe@_here_
  - shared/dinov2@_here_
  - shared/clip@views.histograms
  - _self_

about: A linear probe on frozen DINOv2 features and flow histograms. Start with this one.
views:
  histograms:
    _target_: actionbench.datamodules.video.descriptors.FlowHistograms
steps:
  scale: {shares: [2, 1, 1]}
