defaults:
  - shared/shot@_here_
  - _self_

about: XGBoost on seven features of a shot's key frame.
estimator:
  estimator:
    _target_: xgboost.XGBClassifier
    n_estimators: 100
    max_depth: 4
    learning_rate: 0.1
    n_jobs: 1

search:
  estimator.estimator.max_depth: {low: 1, high: 8}
