# COCO keypoints (Lin et al. 2014). The nearest joints stand in for neck, mid-hip and heel.
joints: [nose, left_eye, right_eye, left_ear, right_ear, left_shoulder, right_shoulder, left_elbow, right_elbow,
  left_wrist, right_wrist, left_hip, right_hip, left_knee, right_knee, left_ankle, right_ankle]
bones:
  - [left_hip, right_hip]
  - [left_hip, left_knee, left_ankle]
  - [right_hip, right_knee, right_ankle]
  - [left_hip, left_shoulder, left_elbow, left_wrist]
  - [right_hip, right_shoulder, right_elbow, right_wrist]
  - [left_shoulder, right_shoulder]
  - [left_shoulder, nose, left_eye, left_ear]
  - [right_shoulder, nose, right_eye, right_ear]
pairs:
  neck: [nose]
  mid_hip: [left_hip, right_hip]
  heel: [left_ankle, right_ankle]
up: -y
dimensions: 2
