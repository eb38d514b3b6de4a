# The free throws of MLSE's Sport Performance Lab. The nearest joints stand in for neck and mid-hip.
joints: [nose, right_eye, left_eye, right_ear, left_ear, right_shoulder, left_shoulder, right_elbow, left_elbow,
  right_wrist, left_wrist, right_thumb, left_thumb, right_pinky, left_pinky, right_hip, left_hip, right_knee, left_knee,
  right_ankle, left_ankle, right_big_toe, left_big_toe, right_small_toe, left_small_toe, right_heel, left_heel]
bones:
  - [right_ear, right_eye, nose, left_eye, left_ear]
  - [right_shoulder, nose, left_shoulder, right_shoulder, right_hip, left_hip, left_shoulder]
  - [right_shoulder, right_elbow, right_wrist, right_thumb, right_pinky]
  - [left_shoulder, left_elbow, left_wrist, left_thumb, left_pinky]
  - [right_hip, right_knee, right_ankle, right_heel, right_big_toe, right_small_toe]
  - [left_hip, left_knee, left_ankle, left_heel, left_big_toe, left_small_toe]
pairs:
  neck: [nose]
  mid_hip: [left_hip, right_hip]
up: z
dimensions: 3
