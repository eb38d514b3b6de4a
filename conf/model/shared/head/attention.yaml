_target_: actionbench.baselines.video.heads.Attention
_partial_: true
width: 128
heads: 4
layers: 2
