# @package _global_
# So that training fits a 12 GB card, also in fp32.
trainer:
  batch_size: 8
