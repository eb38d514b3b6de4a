defaults:
  - shared/frozen@_here_
  - shared/head/attention@network.head
  - _self_

about: A transformer on frozen image features.
