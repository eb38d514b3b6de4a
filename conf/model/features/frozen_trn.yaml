defaults:
  - /model/shared/features@_here_
  - /model/shared/head/trn@network.head
  - _self_

name: frozen_trn
about: A Temporal Relation Network on features computed elsewhere.
