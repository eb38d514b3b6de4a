defaults:
  - shared/shot@_here_
  - _self_

about: Bagged trees on seven features of a shot's key frame.
estimator:
  estimator:
    _target_: sklearn.ensemble.BaggingClassifier
    n_estimators: 40

search:
  estimator.estimator.max_samples: {low: 0.2, high: 1.0}
