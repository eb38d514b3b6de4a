# The simulated court's player.
joints: [pelvis, neck, head, right_shoulder, right_elbow, right_wrist, right_hip, right_knee, right_ankle, right_foot,
  left_shoulder, left_elbow, left_wrist, left_hip, left_knee, left_ankle, left_foot]
bones:
  - [pelvis, neck, head]
  - [neck, right_shoulder, right_elbow, right_wrist]
  - [neck, left_shoulder, left_elbow, left_wrist]
  - [pelvis, right_hip, right_knee, right_ankle, right_foot]
  - [pelvis, left_hip, left_knee, left_ankle, left_foot]
pairs:
  mid_hip: [pelvis]
  heel: [left_foot, right_foot]
up: z
dimensions: 3
