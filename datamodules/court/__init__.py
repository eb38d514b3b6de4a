"""A simulated basketball court."""
