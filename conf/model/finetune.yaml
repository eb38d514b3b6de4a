defaults:
  - shared/finetuning@_here_
  - shared/head/mean@network.head
  - _self_

about: A timm or transformers image model, fine-tuned on each frame and averaged over time.
backbone: resnet18.a1_in1k
views:
  frames: {frames: 8}
network:
  _target_: actionbench.baselines.video.sequence.SequenceClassifier
  backbone:
    _target_: actionbench.baselines.video.finetune.ImageBackbone
    _partial_: true
    name: ${model.backbone}
    weights_file: ${model.weights_file}
    pretrained: true
    shift: false
  fc_width: 0
lr: 3e-4
