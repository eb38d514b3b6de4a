steps:
  scale:
    _target_: sklearn.preprocessing.StandardScaler
estimator:
  _target_: sklearn.svm.SVC
  C: 10.0
  gamma: scale

search:
  estimator.C: {low: 0.1, high: 100.0, log: true}
  estimator.gamma: {low: 1e-4, high: 0.03, log: true}
