defaults:
  - shared/imu_pipeline@_here_
  - _self_

about: The 32 features with Gaussian naive Bayes, in place of a Bayesian network.
estimator:
  _target_: sklearn.naive_bayes.GaussianNB
  var_smoothing: 1e-3

search:
  estimator.var_smoothing: {low: 1e-6, high: 1.0, log: true}
