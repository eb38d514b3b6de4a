_target_: actionbench.datamodules.skeleton.datasets.poses.list_samples
manifest: null
group_pattern: null
split: null  # Which split of a pickle, or folder of ST-GCN's arrays, is the official one.
window: [10, 10]  # Frames before and after each event of a tracking table.
layout: coco17
dimensions: null  # By default, the layout's.
up: null
fps: null  # Of files that state no rate. By default, 30.
last_column: null  # z or confidence, where an array's values leave that open.
people: 1
about: |
  Your own poses.
  Put each clip's array, JSON, CSV or pickle in <root>/<class>/, or list them in a manifest. Or put ST-GCN's arrays,
  or tracking.csv and events.csv, in <root>. Or pass a pyskl pickle as dataset.manifest.
