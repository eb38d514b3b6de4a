_target_: actionbench.datamodules.video.embeddings.Embeddings
encoder:
  _target_: actionbench.baselines.video.frozen.FrozenEncoder
  name: ${model.backbone}
  weights_file: ${model.weights_file}
frames: ${model.backbone_frames}
size: ${model.backbone_size}
focus: ${video.focus}
copies: 1
