# OpenPose's COCO model (Cao et al. 2017). The nearest joints stand in for mid-hip and heel.
joints: [nose, neck, right_shoulder, right_elbow, right_wrist, left_shoulder, left_elbow, left_wrist, right_hip,
  right_knee, right_ankle, left_hip, left_knee, left_ankle, right_eye, left_eye, right_ear, left_ear]
bones:
  - [neck, nose]
  - [neck, right_shoulder, right_elbow, right_wrist]
  - [neck, left_shoulder, left_elbow, left_wrist]
  - [nose, right_eye, right_ear]
  - [nose, left_eye, left_ear]
  - [neck, right_hip, right_knee, right_ankle]
  - [neck, left_hip, left_knee, left_ankle]
pairs:
  mid_hip: [left_hip, right_hip]
  heel: [left_ankle, right_ankle]
up: -y
dimensions: 2
