_target_: actionbench.baselines.video.heads.Lstm
_partial_: true
width: 128
layers: 2
