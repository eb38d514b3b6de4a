defaults:
  - shared/joints@_here_
  - shared/rocket@_here_
  - _self_

about: Random convolutions of the joints, and a ridge classifier.
views:
  joints: {channels: [position, bone], copies: 4}
