views:
  angles:
    _target_: actionbench.datamodules.skeleton.shot_views.ShotFeatures
    rich: false
    repair: false
    without: []
steps:
  impute:
    _target_: sklearn.impute.SimpleImputer
    keep_empty_features: true
  scale:
    _target_: sklearn.preprocessing.StandardScaler
estimator:
  _target_: actionbench.baselines.estimators.Calibrated
  cv: 3

ablations:
  rich:
    about: With each feature's extremes and their timing added.
    views: {angles: {rich: true}}
  repair:
    about: With implausible joint positions repaired first.
    views: {angles: {repair: true}}
