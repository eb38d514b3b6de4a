_target_: actionbench.datamodules.multimodal.utd_mhad.list_samples
mirror: false  # Some classes differ only in their direction.
layout: kinect20
fps: 30
sensors: [worn]
rate: 50
acceleration_unit: g
rotation_unit: deg/s
credit: UTD-MHAD (Chen, Jafari and Kehtarnavaz 2015)
note: >-
  The inertial sensor is on the wrist for 21 classes and on the thigh for the other six, so its site gives away
  which block a take is in. That helps every model that reads it.
class_counts: [27]
development_set: true
about: |
  UTD-MHAD's skeletons, inertial signals and, if present, videos, grouped by person.
  Get them from https://personal.utdallas.edu/~kehtar/UTD-MHAD.html
  Layout: files named like a1_s1_t1_skeleton.mat, _inertial.mat and _color.avi, at any depth below <root>
