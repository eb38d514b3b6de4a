ablations:
  no_conv3d:
    about: Each frame is convolved alone, in place of 3D convolutions.
    network: {backbone: {conv3d: false}}
  no_lstm:
    about: The mean over time, in place of the LSTM.
    network:
      head: {_target_: actionbench.baselines.video.heads.Mean, _partial_: true}
  no_pooling:
    about: Strided convolutions, in place of max pooling.
    network: {backbone: {pooling: false}}
  no_fc:
    about: Without the hidden dense layer.
    network: {fc_width: 0}
