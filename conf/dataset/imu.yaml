_target_: actionbench.datamodules.imu.datasets.recordings.list_samples
manifest: null
group_pattern: null
sensors: [sensor]
rate: null  # Hz, to resample to. By default that of the files' clocks.
acceleration_unit: null  # m/s2 or g, for files that state none
rotation_unit: null  # rad/s or deg/s, for files that state none. With none, no gyroscope is read.
time_unit: s
longest_gap: 0.5
align: null  # start joins the files of one recording at their first rows, and not by their clocks.
sort_rows: null  # true sorts rows by time, however late they are.
window: null  # Seconds. By default each file, or each row of the manifest, is one sample.
stride: null
about: |
  Your own recordings from inertial sensors.
  Put CSV files in <root>/<class>/, or list them in a manifest. Their columns are time, ax, ay, az, gx, gy and gz.
