"""What skeleton views are computed from."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Poses:
    """One sample's joints, as a PoseView gets them.

    Attributes:
        joints: Read-only float32 (people, frames, joints, 2 or 3) in the file's units, with the second coordinate up.
            The most active person is first. A missing joint is NaN.
        fps: Frames a second.
        dropped_bodies: How many tracked bodies were left out.
        hand: The shooting hand, once a shot is cut at its key frame: 0 for left and 1 for right.
    """

    joints: np.ndarray
    fps: float
    dropped_bodies: int = 0
    hand: int | None = None

    @property
    def duration(self) -> float:
        return self.joints.shape[1] / self.fps


def is_seen(joints: np.ndarray) -> np.ndarray:
    """For each frame, whether it has any joint."""
    return np.isfinite(joints[..., 0]).any(axis=-1)
