defaults:
  - shared/dinov2@_here_
  - shared/embeddings@views.tokens
  - shared/head/mean@network.head
  - shared/10_epochs
  - _self_

about: A transformer whose last blocks are fine-tuned, on cached tokens from its frozen ones.
trained_blocks: 2
views:
  tokens:
    _target_: actionbench.datamodules.video.embeddings.Tokens
    encoder:
      _target_: actionbench.baselines.video.last_blocks.FrozenBlocks
      trained_blocks: ${model.trained_blocks}
network:
  _target_: actionbench.baselines.video.sequence.SequenceClassifier
  backbone:
    _target_: actionbench.baselines.video.last_blocks.LastBlocks
    _partial_: true
    name: ${model.backbone}
    weights_file: ${model.weights_file}
    trained_blocks: ${model.trained_blocks}
    frames: ${model.backbone_frames}
    size: ${model.backbone_size}
  fc_width: 0
lr: 2e-4
weight_decay: 0.05

search:
  lr: {low: 1e-5, high: 1e-3, log: true}
