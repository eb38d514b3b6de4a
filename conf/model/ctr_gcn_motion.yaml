defaults:
  - shared/ctr_gcn@_here_
  - _self_

about: A compact CTR-GCN on the velocities of joints and bones.
views:
  joints: {channels: [velocity, bone_velocity, time]}
