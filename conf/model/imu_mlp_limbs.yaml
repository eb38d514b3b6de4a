defaults:
  - imu_mlp
  - shared/by_limb@_here_
  - _self_

about: imu_mlp for the upper and the lower limb, combined into one action.
