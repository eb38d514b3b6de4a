_target_: actionbench.datamodules.imu.datasets.dsads.list_samples
sensors: [right_arm, right_leg]  # There are also torso, left_arm and left_leg.
rate: 25
acceleration_unit: m/s2
rotation_unit: rad/s
credit: Daily and Sports Activities (Barshan and Altun, UCI 256, CC BY 4.0)
class_counts: [19]
about: |
  Daily and Sports Activities from five inertial sensors, grouped by person.
  Get them from https://archive.ics.uci.edu/dataset/256
  Layout: files named like a01/p1/s01.txt, at any depth below <root>
