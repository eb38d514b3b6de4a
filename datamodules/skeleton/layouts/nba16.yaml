# The 16 joints and 17 bones of "Effects of variable pose input on neural network model performance for classifying
# basketball player activity".
joints: [neck, lShoulder, lElbow, lWrist, rShoulder, rElbow, rWrist, midHip, lHip, rHip, lKnee, lAnkle, lHeel, rKnee,
  rAnkle, rHeel]
bones:
  - [midHip, neck]
  - [neck, lShoulder, lElbow, lWrist]
  - [neck, rShoulder, rElbow, rWrist]
  - [midHip, lHip, lKnee, lAnkle, lHeel]
  - [midHip, rHip, rKnee, rAnkle, rHeel]
  - [lShoulder, lHip]
  - [rShoulder, rHip]
up: z
dimensions: 3
