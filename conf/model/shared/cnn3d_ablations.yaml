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
