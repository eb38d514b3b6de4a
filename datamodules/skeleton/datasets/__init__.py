"""Each module lists the samples of one layout of pose files."""
