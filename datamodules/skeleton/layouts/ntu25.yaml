# Kinect v2, in the order of NTU RGB+D (Shahroudy et al. 2016).
joints: [spine_base, spine_mid, neck, head, left_shoulder, left_elbow, left_wrist, left_hand, right_shoulder,
  right_elbow, right_wrist, right_hand, left_hip, left_knee, left_ankle, left_foot, right_hip, right_knee,
  right_ankle, right_foot, spine_shoulder, left_hand_tip, left_thumb, right_hand_tip, right_thumb]
bones:
  - [spine_base, spine_mid, spine_shoulder, neck, head]
  - [spine_shoulder, left_shoulder, left_elbow, left_wrist, left_hand, left_hand_tip]
  - [spine_shoulder, right_shoulder, right_elbow, right_wrist, right_hand, right_hand_tip]
  - [left_hand, left_thumb]
  - [right_hand, right_thumb]
  - [spine_base, left_hip, left_knee, left_ankle, left_foot]
  - [spine_base, right_hip, right_knee, right_ankle, right_foot]
pairs:
  mid_hip: [spine_base]
  heel: [left_foot, right_foot]
up: y
dimensions: 3
