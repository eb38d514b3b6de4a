defaults:
  - shared/shot@_here_
  - _self_

about: Nearest neighbours on seven features of a shot's key frame.
estimator:
  estimator:
    _target_: sklearn.neighbors.KNeighborsClassifier
    n_neighbors: 7
    weights: distance
    algorithm: brute

search:
  estimator.estimator.n_neighbors: {low: 3, high: 25}
