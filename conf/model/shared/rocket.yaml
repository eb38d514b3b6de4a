steps:
  rocket:
    _target_: actionbench.baselines.minirocket.MiniRocket
    features: 10000
  scale:
    _target_: sklearn.preprocessing.StandardScaler
estimator:
  _target_: sklearn.linear_model.RidgeClassifier
  alpha: 1000.0

search:
  estimator.alpha: {low: 10.0, high: 1e5, log: true}
