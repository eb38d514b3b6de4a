# @package _global_
# So that three networks train on one core.
skeleton:
  frames: 16
