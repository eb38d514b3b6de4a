defaults:
  - imu_svm
  - shared/by_limb@_here_
  - _self_

about: imu_svm for the upper and the lower limb, combined into one action.
