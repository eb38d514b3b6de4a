about: A small CNN on each frame difference, then a GRU.
views:
  differences:
    _target_: actionbench.datamodules.video.views.FrameDifferences
    frames: 8
    size: 32
network:
  _target_: my_models.FrameGru
  width: 32
  recurrent: true
lr: 3e-3

ablations:
  no_gru:
    about: The mean over time, in place of the GRU.
    network: {recurrent: false}

search:
  lr: {low: 3e-4, high: 1e-2, log: true}
  network.width: {choices: [16, 32, 64]}
