defaults:
  - shared/frozen@_here_
  - shared/head/lstm@network.head
  - _self_

about: An LSTM on frozen image features.
