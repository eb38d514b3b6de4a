"""Check a whole sweep, and turn it into jobs."""
