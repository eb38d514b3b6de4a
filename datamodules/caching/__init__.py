"""Compute each view once, and keep it on disk."""
