_target_: actionbench.baselines.video.heads.Mean
_partial_: true
