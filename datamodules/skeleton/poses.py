"""What skeleton views are computed from."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Poses:
    joints: np.ndarray  # float32 (people, frames, joints, 2 or 3), with the second coordinate up. Missing is NaN.
    fps: float
    dropped_bodies: int = 0
    hand: int | None = None  # Set once a shot is cut at its key frame: 0 for left and 1 for right.

    @property
    def duration(self) -> float:
        return self.joints.shape[1] / self.fps


def is_seen(joints: np.ndarray) -> np.ndarray:
    """For each frame, whether it has any joint."""
    return np.isfinite(joints[..., 0]).any(axis=-1)
