_target_: actionbench.datamodules.skeleton.datasets.poses.list_samples
manifest: null
group_pattern: null
split: null  # Which of a pickle's splits is the official one.
window: [10, 10]  # Frames before and after each event of a tracking table.
layout: coco17
dimensions: null  # By default, the layout's.
up: null
fps: 30
people: 1
about: |
  Your own poses.
  Put arrays or OpenPose's JSON in <root>/<class>/, or list them in a manifest. Or put tracking.csv and events.csv
  in <root>, or pass a pyskl pickle as dataset.manifest.
