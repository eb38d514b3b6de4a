"""From settings to a dataset: its catalog, groups, duplicates and folds."""
