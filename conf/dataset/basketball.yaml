_target_: actionbench.datamodules.video.datasets.clips.list_samples
manifest: null
group_pattern: null
credit: github.com/jennycs0830/basketball_action_dataset
development_set: true
about: |
  Crops of single basketball players, with no known groups.
  Get them from https://github.com/jennycs0830/basketball_action_dataset
  Layout: <root>/<class>/<class>_<n>.mp4
