steps:
  scale:
    _target_: actionbench.baselines.estimators.BalanceViews
    shares: [2, 1]
estimator:
  _target_: sklearn.linear_model.RidgeClassifier
  alpha: 0.7

search:
  estimator.alpha: {low: 0.03, high: 30.0, log: true}
