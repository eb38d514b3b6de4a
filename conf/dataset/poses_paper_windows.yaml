_target_: actionbench.datamodules.skeleton.datasets.poses.list_class_windows
windows:
  dribble: [4, 16]
  pass: [10, 10]
  shot: [8, 12]
  rebound: [15, 5]
layout: nba29
dimensions: null
up: null
fps: 60
leak: each window was placed by its event's class, which is unknown at test time.
about: |
  A tracking table with the paper's windows, which leak the class.
  Layout: <root>/tracking.csv and <root>/events.csv
