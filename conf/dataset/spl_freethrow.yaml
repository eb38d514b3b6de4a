_target_: actionbench.datamodules.skeleton.datasets.spl.list_samples
layout: spl27
fps: 30
until_release: true
lone_repeats: 10
credit: SPL Open Data (MLSE Sport Performance Lab, CC BY-NC-SA 4.0 with an exclusion)
about: |
  Made and missed free throws with 3D joints, grouped by shooter.
  Get them from https://github.com/Sport-Performance-Lab/SPL-Open-Data, and read its licence.
  Layout: files named like BB_FT_P0001_T0001.json, at any depth below <root>
