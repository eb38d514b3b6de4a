"""What every modality implements: a reader, views and previews."""
