# MediaPipe's pose landmarks (BlazePose, Bazarevsky et al. 2020). The nearest joints stand in for neck and mid-hip.
joints: [nose, left_eye_inner, left_eye, left_eye_outer, right_eye_inner, right_eye, right_eye_outer, left_ear,
  right_ear, mouth_left, mouth_right, left_shoulder, right_shoulder, left_elbow, right_elbow, left_wrist, right_wrist,
  left_pinky, right_pinky, left_index, right_index, left_thumb, right_thumb, left_hip, right_hip, left_knee,
  right_knee, left_ankle, right_ankle, left_heel, right_heel, left_foot_index, right_foot_index]
bones:
  - [nose, left_eye_inner, left_eye, left_eye_outer, left_ear]
  - [nose, right_eye_inner, right_eye, right_eye_outer, right_ear]
  - [left_shoulder, right_shoulder]
  - [left_hip, right_hip]
  - [left_shoulder, left_elbow, left_wrist, left_pinky, left_index, left_wrist, left_thumb]
  - [right_shoulder, right_elbow, right_wrist, right_pinky, right_index, right_wrist, right_thumb]
  - [left_shoulder, left_hip, left_knee, left_ankle, left_heel, left_foot_index, left_ankle]
  - [right_shoulder, right_hip, right_knee, right_ankle, right_heel, right_foot_index, right_ankle]
  - [nose, mouth_left, mouth_right, nose]  # MediaPipe leaves mouth and face loose, and a graph network needs one piece.
  - [left_shoulder, nose, right_shoulder]
pairs:
  neck: [nose]
  mid_hip: [left_hip, right_hip]
up: -y
dimensions: 3
