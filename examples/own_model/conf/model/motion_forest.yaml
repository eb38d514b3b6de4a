about: A random forest on how much each height of the picture moves.
views:
  motion:
    _target_: my_models.MotionByHeight
    frames: 8
    bands: 6
estimator:
  _target_: sklearn.ensemble.RandomForestClassifier
  n_estimators: 100

ablations:
  one_band:
    views: {motion: {bands: 1}}
