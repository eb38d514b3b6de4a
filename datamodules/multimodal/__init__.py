"""Datasets that record several modalities."""
