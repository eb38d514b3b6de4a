defaults:
  - shared/cnn3d@_here_
  - shared/head/lstm@network.head
  - shared/cnn3d_ablations@_here_
  - _self_

about: The 3D CNN with an LSTM, behind a layer that computes optical flow.
network:
  motion: true

ablations:
  no_motion_layer:
    about: On RGB, without the layer that computes optical flow.
    network: {motion: false}
