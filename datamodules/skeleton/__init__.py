"""Joint positions over time, and the views computed from them."""

from actionbench.datamodules.skeleton.poses import Poses
from actionbench.datamodules.skeleton.reader import PoseView

__all__ = ["PoseView", "Poses"]
