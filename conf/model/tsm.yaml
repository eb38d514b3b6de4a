defaults:
  - finetune
  - _self_

about: A fine-tuned 2D CNN with temporal shift.
network:
  backbone: {shift: true}
