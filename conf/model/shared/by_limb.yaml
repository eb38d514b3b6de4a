defaults:
  - imu_features@views.lower
  - _self_

by_limb: true
views:
  features: {limb: upper}
  lower: {limb: lower}

ablations:
  world_frame:
    views: {lower: {frame: world}}
