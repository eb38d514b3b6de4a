defaults:
  - shared/series@_here_
  - shared/rocket@_here_
  - _self_

about: Random convolutions of the inertial signals, and a ridge classifier.
views:
  signals: {copies: 6}
