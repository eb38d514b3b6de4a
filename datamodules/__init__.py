"""Turn files into batches. Knows no model, and is handed its folds."""
