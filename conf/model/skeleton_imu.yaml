about: The late fusion of a skeleton model and an inertial one.
members: [stgcn, imu_cnn]
