# Halpe's body joints (Fang et al. 2022), as AlphaPose and RTMPose give them.
joints: [nose, left_eye, right_eye, left_ear, right_ear, left_shoulder, right_shoulder, left_elbow, right_elbow,
  left_wrist, right_wrist, left_hip, right_hip, left_knee, right_knee, left_ankle, right_ankle, head, neck, hip,
  left_big_toe, right_big_toe, left_small_toe, right_small_toe, left_heel, right_heel]
bones:
  - [hip, neck, head]
  - [neck, nose]
  - [nose, left_eye, left_ear]
  - [nose, right_eye, right_ear]
  - [neck, left_shoulder, left_elbow, left_wrist]
  - [neck, right_shoulder, right_elbow, right_wrist]
  - [hip, left_hip, left_knee, left_ankle, left_heel]
  - [hip, right_hip, right_knee, right_ankle, right_heel]
  - [left_big_toe, left_ankle, left_small_toe]
  - [right_big_toe, right_ankle, right_small_toe]
pairs:
  hip: [left_hip, right_hip]
  mid_hip: [hip]
up: -y
dimensions: 2
