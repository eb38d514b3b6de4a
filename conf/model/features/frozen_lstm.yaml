defaults:
  - /model/shared/features@_here_
  - /model/shared/head/lstm@network.head
  - _self_

name: frozen_lstm
about: An LSTM on features computed elsewhere.
