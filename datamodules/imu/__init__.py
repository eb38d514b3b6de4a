"""Wearable inertial sensors, and the views computed from their signals."""

from actionbench.datamodules.imu.reader import ImuView
from actionbench.datamodules.imu.signals import Signals

__all__ = ["ImuView", "Signals"]
