defaults:
  - /model/shared/features@_here_
  - /model/shared/head/attention@network.head
  - _self_

name: frozen_transformer
about: A transformer on features computed elsewhere.
