defaults:
  - shared/imu_pipeline@_here_
  - _self_

about: The 32 features with an RBF SVM.
estimator:
  _target_: sklearn.svm.SVC
  C: 10.0

search:
  estimator.C: {low: 0.1, high: 100.0, log: true}
