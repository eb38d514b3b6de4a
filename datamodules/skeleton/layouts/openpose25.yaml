# OpenPose's BODY_25 model (Cao et al. 2019).
joints: [nose, neck, right_shoulder, right_elbow, right_wrist, left_shoulder, left_elbow, left_wrist, mid_hip,
  right_hip, right_knee, right_ankle, left_hip, left_knee, left_ankle, right_eye, left_eye, right_ear, left_ear,
  left_big_toe, left_small_toe, left_heel, right_big_toe, right_small_toe, right_heel]
bones:
  - [neck, nose]
  - [neck, right_shoulder, right_elbow, right_wrist]
  - [neck, left_shoulder, left_elbow, left_wrist]
  - [nose, right_eye, right_ear]
  - [nose, left_eye, left_ear]
  - [neck, mid_hip]
  - [mid_hip, right_hip, right_knee, right_ankle, right_big_toe, right_small_toe]
  - [mid_hip, left_hip, left_knee, left_ankle, left_big_toe, left_small_toe]
  - [right_ankle, right_heel]
  - [left_ankle, left_heel]
up: -y
dimensions: 2
