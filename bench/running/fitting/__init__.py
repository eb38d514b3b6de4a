"""Train, tune, test and fuse, and write each record."""
