"""Models for wearable signals."""
