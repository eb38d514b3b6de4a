"""From overrides to validated settings, datasets and models."""
