_target_: actionbench.datamodules.skeleton.datasets.nw_ucla.list_samples
layout: kinect20_sdk
fps: 30
credit: Northwestern-UCLA Multiview Action 3D (Wang, Nie, Xia, Wu and Zhu 2014)
note: >-
  Three cameras filmed each take at once. The official split tests camera 3 on the people and takes that were trained
  on, so it measures a new viewpoint, and not new people.
class_counts: [10]
about: |
  The Kinect skeletons of Northwestern-UCLA, grouped by person, as the JSON files that graph networks' papers use.
  The data is described at https://wangjiangb.github.io/my_data.html
  Layout: files named like a01_s01_e00_v01.json, with `skeletons` and `label`, at any depth below <root>
