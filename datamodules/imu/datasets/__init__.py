"""Each module lists the samples of one layout of sensor files."""
