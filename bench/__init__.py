"""Split, run, store, score and report."""
