# Kinect v1, in the order of its own SDK, as NW-UCLA has it (Wang et al. 2014).
joints: [hip_center, spine, shoulder_center, head, left_shoulder, left_elbow, left_wrist, left_hand, right_shoulder,
  right_elbow, right_wrist, right_hand, left_hip, left_knee, left_ankle, left_foot, right_hip, right_knee,
  right_ankle, right_foot]
bones:
  - [hip_center, spine, shoulder_center, head]
  - [shoulder_center, left_shoulder, left_elbow, left_wrist, left_hand]
  - [shoulder_center, right_shoulder, right_elbow, right_wrist, right_hand]
  - [hip_center, left_hip, left_knee, left_ankle, left_foot]
  - [hip_center, right_hip, right_knee, right_ankle, right_foot]
pairs:
  neck: [shoulder_center]
  mid_hip: [hip_center]
  heel: [left_foot, right_foot]
up: y
dimensions: 3
