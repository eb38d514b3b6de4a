# @package _global_
# X-CLIP with no labels, a few and all of them, on the three official splits of the whole J-HMDB.
defaults:
  - override /dataset: jhmdb

dataset:
  split: all
rank_by: balanced_accuracy
hydra:
  sweeper:
    params:
      model: zero_shot,xclip
      protocol.per_class: 1,2,4,8,16,null
