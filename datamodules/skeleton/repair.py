"""Reject joints that jump implausibly, so that they are filled from their neighbours like missing ones."""

import numpy as np
from scipy.ndimage import median_filter

from actionbench.datamodules.base.sequences import fill_gaps

WINDOW = 5
# A joint may stray from its running median by this share of the body's size, and by this many of its usual steps.
SLACK, STEPS = 0.2, 2.0


def without_jumps(joints: np.ndarray, size: float) -> np.ndarray:
    """One person's (frames, joints, coordinates), with NaN for each jump.

    A running median follows any motion that keeps its direction, however fast, and ignores a brief excursion.
    """
    if len(joints) < WINDOW:
        return joints
    cleaned = joints
    # The second round's median no longer sees the first's jumps, which finds those that came in a bunch.
    for _ in range(2):
        filled = np.nan_to_num(fill_gaps(cleaned))
        usual = _running_median(filled, WINDOW)
        steps = np.linalg.norm(np.diff(filled, axis=0), axis=2)
        pace = _running_median(np.concatenate([steps[:1], steps]), 2 * WINDOW + 1)
        jumped = np.linalg.norm(joints - usual, axis=2) > SLACK * size + STEPS * pace
        cleaned = np.where(jumped[..., None], np.float32(np.nan), joints)
    return cleaned


def _running_median(values: np.ndarray, window: int) -> np.ndarray:
    return median_filter(values, window, mode="mirror", axes=(0,))
