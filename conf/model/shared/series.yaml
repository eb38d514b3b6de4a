views:
  signals:
    _target_: actionbench.datamodules.imu.views.Series
    frames: ${imu.frames}
    frame: sensor

ablations:
  world_frame:
    about: With the signals turned upright, and gravity taken out.
    views: {signals: {frame: world}}
