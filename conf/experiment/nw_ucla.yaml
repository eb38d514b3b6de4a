# @package _global_
# Two skeleton models on the official cross-view split.
hydra:
  sweeper:
    params:
      dataset: nw_ucla
      protocol: official
      model: stgcn,minirocket
