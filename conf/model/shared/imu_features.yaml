_target_: actionbench.datamodules.imu.views.Features
frame: sensor
copies: 12
