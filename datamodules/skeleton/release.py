"""Find a shot's key frame, where the shooting wrist peaks, and drop all that follows it."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from actionbench.datamodules.base.sequences import fill_gaps
from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.poses import Poses, is_seen
from actionbench.datamodules.skeleton.repair import without_jumps

NEEDED = ("shoulder", "elbow", "wrist", "hip")
SECONDS_BEFORE = 1.5
# In arm lengths above the shoulder: a wrist this high is shooting, and one this near its top has peaked.
RAISED, NEARLY = 0.65, 0.05
# The peak lies this soon after the wrist is first raised. The ball needs longer to reach the hoop.
RISE_SECONDS = 0.8
SMOOTHING_SECONDS = 0.02


def until_release(poses: Poses, layout: Layout) -> Poses:
    """The first person's last SECONDS_BEFORE up to the key frame, with the shooting hand named."""
    if poses.hand is not None:
        return poses
    frame, hand = key_frame(poses.joints[0], poses.fps, layout)
    first = max(0, frame - round(SECONDS_BEFORE * poses.fps))
    return replace(poses, joints=poses.joints[:, first : frame + 1], hand=hand)


def key_frame(joints: np.ndarray, fps: float, layout: Layout) -> tuple[int, int]:
    """The frame, and the shooting side: 0 for left and 1 for right.

    Height is measured along the trunk, so a tilted camera changes nothing. The first peak counts, and not a cheer.
    """
    if lacking := [name for name in NEEDED if len(layout.pair(name)) != 2]:
        raise ValueError(f"a shot needs a left and a right {lacking[0]}, which the layout lacks")
    sides = joints[:, [layout.pair(name) for name in NEEDED]]
    trunk_length = np.linalg.norm(sides[:, 0] - sides[:, 3], axis=2)
    if not np.isfinite(trunk_length).any() or not is_seen(sides[:, 1:3]).any(axis=0).all():
        raise ValueError("a shot needs a shoulder, an elbow, a wrist and a hip to be seen")
    cleaned = without_jumps(sides.reshape(len(sides), -1, sides.shape[3]), float(np.nanmedian(trunk_length)) / 2)
    shoulder, elbow, wrist, hip = fill_gaps(cleaned).reshape(sides.shape).swapaxes(0, 1)
    trunk = np.nansum(shoulder - hip, axis=1, keepdims=True)
    arm = np.nanmedian(np.linalg.norm(shoulder - elbow, axis=2) + np.linalg.norm(elbow - wrist, axis=2))
    heights = ((wrist - shoulder) * trunk).sum(axis=2) / (np.linalg.norm(trunk, axis=2) * arm + 1e-12)
    heights = gaussian_filter1d(np.nan_to_num(heights, nan=-2), SMOOTHING_SECONDS * fps, axis=0, mode="nearest")

    highest = heights.max(axis=1)
    raised = int(np.argmax(highest >= min(RAISED, highest.max() - NEARLY)))
    rise = highest[raised : raised + 1 + round(RISE_SECONDS * fps)]
    frame = raised + int(np.argmax((rise >= rise.max() - NEARLY) & (np.diff(rise, append=-np.inf) <= 0)))
    return frame, int(heights[frame].argmax())
