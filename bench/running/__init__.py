"""Plan a sweep, and run what its results folder lacks."""
