_target_: actionbench.datamodules.video.datasets.ntu_rgb.list_samples
version: 120
split: cross_subject
actions: all
credit: NTU RGB+D (Shahroudy et al. 2016, Liu et al. 2020)
class_counts: [60, 120]
about: |
  The RGB videos of NTU RGB+D 60 or 120, grouped by performer.
  Request them at https://rose1.ntu.edu.sg/dataset/actionRecognition
  Layout: files named like S001C001P001R001A001_rgb.avi, at any depth below <root>
