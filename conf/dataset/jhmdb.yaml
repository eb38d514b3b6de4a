_target_: actionbench.datamodules.video.datasets.hmdb.list_samples
split: 1
splits_dir: null
credit: J-HMDB (Jhuang et al. 2013) and HMDB51 (Kuehne et al. 2011, CC BY 4.0)
class_counts: [21, 51]
development_set: true
about: |
  J-HMDB or HMDB51, grouped by source video.
  Get them from http://jhmdb.is.tue.mpg.de or https://serre-lab.clps.brown.edu/resource/hmdb-a-large-human-motion-database
  Layout: <root>/<class>/<source>_<class>_<body>_<cm|nm>_np<N>_<view>_<quality>_<k>.avi
