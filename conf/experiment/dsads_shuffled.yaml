# @package _global_
# The same models under the paper's shuffled 10-fold, which leaks.
defaults:
  - dsads
  - _self_

hydra:
  sweeper:
    params:
      protocol: shuffled
      protocol.folds: 10
