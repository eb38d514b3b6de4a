_target_: actionbench.baselines.video.heads.Relations
_partial_: true
width: 128
scales: [2, 3, 4]
