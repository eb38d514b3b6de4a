views:
  signals:
    _target_: actionbench.datamodules.imu.views.Series
    frames: ${imu.frames}
    frame: sensor

ablations:
  world_frame:
    views: {signals: {frame: world}}
