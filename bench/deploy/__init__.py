"""Use a trained model outside the benchmark."""
