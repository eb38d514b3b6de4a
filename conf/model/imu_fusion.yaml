about: The late fusion of the two strong inertial models.
members: [imu_cnn, imu_minirocket]
