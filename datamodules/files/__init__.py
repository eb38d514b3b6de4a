"""Find, read, hash and write files of any kind."""
