defaults:
  - shared/imu_pipeline@_here_
  - _self_

about: The 32 features with a back-propagation network of one hidden layer.
estimator:
  _target_: sklearn.neural_network.MLPClassifier
  hidden_layer_sizes: [128]
  alpha: 0.1
  learning_rate_init: 3e-3
  tol: 1e-3
  max_iter: 500

search:
  estimator.alpha: {low: 1e-3, high: 3.0, log: true}
