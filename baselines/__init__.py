"""Turn batches into class probabilities. Knows no file format and no fold."""
