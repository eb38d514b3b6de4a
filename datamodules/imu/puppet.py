"""A figure whose limbs follow the orientations of the sensors on them."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from actionbench.datamodules.imu.signals import Signals
from actionbench.datamodules.imu.views import LIMB_WORDS
from actionbench.datamodules.skeleton.layout import read_layout

LAYOUT = read_layout("court17")
# From each joint's parent, in metres, for a figure who stands with hanging arms: x to the right, y ahead, z up.
TRUNK = {"neck": ("pelvis", (0, 0, 0.55)), "head": ("neck", (0, 0, 0.2))}
LIMBS = {
    "shoulder": ("neck", (0.2, 0, 0)),
    "elbow": ("shoulder", (0.03, 0, -0.3)),
    "wrist": ("elbow", (0, 0, -0.3)),
    "hip": ("pelvis", (0.1, 0, 0)),
    "knee": ("hip", (0, 0, -0.46)),
    "ankle": ("knee", (0, 0, -0.46)),
    "foot": ("ankle", (0, 0.17, 0)),
}
MOVED = {"upper": ("elbow", "wrist"), "lower": ("knee", "ankle", "foot")}


def posed(signals: Signals, sensors: Sequence[str]) -> np.ndarray:
    """Upright joints (1, time, joints, 3). A limb hangs at the start, and then turns as its sensor does."""
    turns: dict[str, Rotation] = {}
    for sensor, quaternions in zip(sensors, signals.orientation.swapaxes(0, 1), strict=True):
        turned = Rotation.from_quat(quaternions, scalar_first=True)
        turns |= dict.fromkeys(_bones_under(sensor.casefold()), turned * turned[0].inv())
    bones: dict[str, tuple[str, tuple[float, ...]]] = dict(TRUNK)
    for side, sign in (("right", 1), ("left", -1)):
        for name, (parent, (x, y, z)) in LIMBS.items():
            bones[f"{side}_{name}"] = (f"{side}_{parent}" if parent in LIMBS else parent), (sign * x, y, z)
    joints = {"pelvis": np.zeros((len(signals.rotation), 3))}
    for name, (parent, bone) in bones.items():
        joints[name] = joints[parent] + (turns[name].apply(bone) if name in turns else bone)
    return LAYOUT.upright(np.stack([joints[name] for name in LAYOUT.joints], axis=1))[None]


def _bones_under(sensor: str) -> list[str]:
    """A sensor whose name does not tell is drawn on the right arm."""
    if re.search("torso|trunk|chest|back|waist", sensor):
        return [*TRUNK, "right_shoulder", "left_shoulder"]
    limb = "lower" if re.search(LIMB_WORDS["lower"], sensor) else "upper"
    return [f"{'left' if 'left' in sensor else 'right'}_{name}" for name in MOVED[limb]]
