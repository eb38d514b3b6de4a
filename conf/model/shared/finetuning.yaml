weights_file: null
views:
  frames:
    _target_: actionbench.datamodules.video.views.Frames
    frames: auto
    size: auto
    focus: ${video.focus}
lr: 1e-4
weight_decay: 0.05

search:
  lr: {low: 1e-5, high: 1e-3, log: true}
