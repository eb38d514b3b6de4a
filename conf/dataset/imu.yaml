_target_: actionbench.datamodules.imu.datasets.recordings.list_samples
manifest: null
group_pattern: null
sensors: [sensor]
rate: null  # These three must be given.
acceleration_unit: null  # m/s2 or g. A unit in a header counts before these.
rotation_unit: null  # rad/s, deg/s, or none without a gyroscope
time_unit: s
longest_gap: 0.5
window: null  # Seconds. By default each file, or each row of the manifest, is one sample.
stride: null
about: |
  Your own recordings from inertial sensors.
  Put CSV files in <root>/<class>/, or list them in a manifest. Their columns are time, ax, ay, az, gx, gy and gz.
