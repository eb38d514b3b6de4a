"""One label per sample."""
