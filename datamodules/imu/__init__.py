"""Wearable inertial sensors, and the views computed from their signals."""
