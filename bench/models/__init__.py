"""From settings, or a saved folder, to a model and its predictor."""
