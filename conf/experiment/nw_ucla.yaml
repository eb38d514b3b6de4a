# @package _global_
# CTR-GCN's streams, their fusion and two baselines, on the official cross-view split.
hydra:
  sweeper:
    params:
      dataset: nw_ucla
      protocol: official
      model: ctr_gcn,stgcn,minirocket
