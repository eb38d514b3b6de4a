"""From overrides to checked settings. Nothing here opens a data file."""
