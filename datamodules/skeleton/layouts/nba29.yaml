# The 29 joints of "Effects of variable pose input on neural network model performance for classifying
# basketball player activity". It gives bones for 16 of them, and the others are ours.
joints: [neck, nose, rEye, lEye, rEar, lEar, lShoulder, lElbow, lWrist, lThumb, lPinky, rShoulder, rElbow, rWrist,
  rThumb, rPinky, midHip, lHip, rHip, lKnee, lAnkle, lHeel, lBigToe, lSmallToe, rKnee, rAnkle, rHeel, rBigToe,
  rSmallToe]
bones:
  - [midHip, neck]
  - [neck, lShoulder, lElbow, lWrist]
  - [neck, rShoulder, rElbow, rWrist]
  - [midHip, lHip, lKnee, lAnkle, lHeel]
  - [midHip, rHip, rKnee, rAnkle, rHeel]
  - [lShoulder, lHip]
  - [rShoulder, rHip]
  - [neck, nose]
  - [nose, lEye, lEar]
  - [nose, rEye, rEar]
  - [lThumb, lWrist, lPinky]
  - [rThumb, rWrist, rPinky]
  - [lAnkle, lBigToe, lSmallToe]
  - [rAnkle, rBigToe, rSmallToe]
up: z
dimensions: 3
