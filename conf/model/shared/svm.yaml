steps:
  scale:
    _target_: actionbench.baselines.estimators.BalanceViews
estimator:
  _target_: actionbench.baselines.estimators.LeastSquaresSvm
  C: 3.0
  gamma: 0.5

search:
  estimator.C: {low: 0.1, high: 100.0, log: true}
  estimator.gamma: {low: 0.05, high: 5.0, log: true}
