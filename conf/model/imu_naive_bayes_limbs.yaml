defaults:
  - imu_naive_bayes
  - shared/by_limb@_here_
  - _self_

about: imu_naive_bayes for the upper and the lower limb, combined into one action.
