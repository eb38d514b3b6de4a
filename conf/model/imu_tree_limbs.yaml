defaults:
  - imu_tree
  - shared/by_limb@_here_
  - _self_

about: imu_tree for the upper and the lower limb, combined into one action.
