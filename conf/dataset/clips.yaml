_target_: actionbench.datamodules.video.datasets.clips.list_samples
manifest: null
group_pattern: null
about: |
  Your own videos.
  Put them in <root>/<class>/<clip>, also under train/, val/ and test/, or list them in a manifest with the
  columns path and label, and optionally id, group, split, start and end. dataset.manifest also takes the exports
  of Label Studio, BORIS, ELAN and Sportscode, and the label files of ActivityNet, Kinetics and Something-Something.
