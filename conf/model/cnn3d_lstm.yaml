defaults:
  - shared/cnn3d@_here_
  - shared/head/lstm@network.head
  - _self_

about: Residual 3D convolutions, stacked LSTM layers and a fully connected head.

ablations:
  no_conv3d:
    network: {backbone: {conv3d: false}}
  no_lstm:
    network:
      head: {_target_: actionbench.baselines.video.heads.Mean, _partial_: true}
  no_pooling:
    network: {backbone: {pooling: false}}
  no_fc:
    network: {fc_width: 0}
  no_motion_layer:
    network: {motion: false}
