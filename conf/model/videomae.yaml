defaults:
  - shared/zoo@_here_
  - shared/batch_of_4
  - _self_

about: VideoMAE-B from Kinetics-400, or another video classifier on the Hugging Face Hub.
backbone: MCG-NJU/videomae-base-finetuned-kinetics
network:
  _target_: actionbench.baselines.video.zoo.HubVideo
