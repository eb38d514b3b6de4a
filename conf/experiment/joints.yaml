# @package _global_
# The joint study's 155 subsets, with a smaller transformer, fewer epochs and no tuning.
defaults:
  - override /dataset: utd_mhad
  - override /model: pose_transformer
  - override /protocol: official

ablation: all
skeleton:
  frames: 16
  pairs: [shoulder, elbow, wrist, neck, knee, ankle, hip, mid_hip, heel]
model:
  network: {feedforward: 128}
  lr: 4e-3
  ablations: ${joint_subsets:20,0}
protocol:
  refit: false
trainer:
  max_epochs: 20
  batch_size: 32
