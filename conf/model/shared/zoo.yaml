defaults:
  - finetuning@_here_
  - _self_

network:
  _target_: actionbench.baselines.video.zoo.TorchvisionVideo
  name: ${model.backbone}
  weights_file: ${model.weights_file}
  pretrained: true

ablations:
  no_pretraining:
    about: From random weights.
    network: {pretrained: false}
    lr: 1e-3
