"""Joints as a strip of stick figures, and as an animation."""

from dataclasses import dataclass

import numpy as np

from actionbench.datamodules.base.modality import ANIMATED_FRAMES, ANIMATED_SIZE, STRIP_FRAMES, STRIP_SIZE
from actionbench.datamodules.skeleton.poses import Poses
from actionbench.datamodules.skeleton.previews.stick_figure import stills
from actionbench.datamodules.skeleton.reader import PoseView


@dataclass(frozen=True, kw_only=True)
class PoseStrip(PoseView):
    def compute(self, poses: Poses) -> np.ndarray:
        return np.hstack(list(stills(poses.joints, self.reader.layout, STRIP_FRAMES, STRIP_SIZE)))


@dataclass(frozen=True, kw_only=True)
class PoseAnimation(PoseView):
    def compute(self, poses: Poses) -> np.ndarray:
        return stills(poses.joints, self.reader.layout, ANIMATED_FRAMES, ANIMATED_SIZE)
