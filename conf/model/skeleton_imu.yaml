about: The late fusion of a skeleton model and an inertial one.
members: [minirocket, imu_minirocket]
