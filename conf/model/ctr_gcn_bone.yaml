defaults:
  - shared/ctr_gcn@_here_
  - _self_

about: A compact CTR-GCN on the bones.
views:
  joints: {channels: [bone, time]}
