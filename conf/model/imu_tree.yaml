defaults:
  - shared/imu_pipeline@_here_
  - _self_

about: The 32 features with an entropy tree, which is CART and not C4.5.
estimator:
  _target_: sklearn.tree.DecisionTreeClassifier
  criterion: entropy
  min_samples_leaf: 2

search:
  estimator.min_samples_leaf: {low: 1, high: 30}
