# @package _global_
# The 3D CNN paper's study. It reads <data_dir>/ntu_rgb, <data_dir>/b3d and <data_dir>/basketball.
hydra:
  sweeper:
    params:
      dataset: ntu_rgb,b3d,basketball
      model: cnn3d_lstm,transformer,frame_difference,frame_difference_net,optical_flow,optical_flow_net
      ablation: all
