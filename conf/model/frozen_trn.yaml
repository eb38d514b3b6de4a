defaults:
  - shared/frozen@_here_
  - shared/head/trn@network.head
  - _self_

about: A Temporal Relation Network on frozen image features.
