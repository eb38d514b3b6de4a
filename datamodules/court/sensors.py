"""What inertial sensors on the ball-side forearm and shin would read during a motion."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from actionbench.datamodules.court.motion import GRAVITY, JOINTS

# Each sensor sits at the end of its bone.
BONES = {"arm": ("elbow", "wrist"), "leg": ("knee", "ankle")}
COLUMNS = [f"{sensor}_{kind}{axis}" for sensor in BONES for kind in "agm" for axis in "xyz"]
FIELD = np.array([0, 20.0, -44.0])  # Microtesla.
NOISE = np.repeat([0.1, 0.02, 0.5], 3)
BIAS = np.repeat([0.05, 0.01, 0.3], 3)
STRAP_RADIANS = 0.15


def sense(
    joints: np.ndarray, side: str, rate: float, personal: np.random.Generator, rng: np.random.Generator
) -> np.ndarray:
    """(T, len(COLUMNS)) in m/s², rad/s and microtesla. How each sensor is strapped on is personal."""
    # Flesh and straps soften the corners of a scripted path.
    joints = gaussian_filter1d(joints, 0.03 * rate, axis=0, mode="nearest")
    field = Rotation.from_rotvec([0, 0, rng.uniform(0, 2 * np.pi)]).apply(FIELD)
    readings = []
    for names in BONES.values():
        start, end = (joints[:, JOINTS.index(f"{side}_{name}")] for name in names)
        along = (end - start) / np.linalg.norm(end - start, axis=1, keepdims=True)
        across = np.array([1, 0, 0]) - along[:, :1] * along
        across /= np.linalg.norm(across, axis=1, keepdims=True)
        limb = Rotation.from_matrix(np.stack([across, np.cross(along, across), along], axis=2))
        worn = limb * Rotation.from_rotvec(personal.normal(0, STRAP_RADIANS, 3))
        acceleration = np.pad(np.diff(end, 2, axis=0) * rate**2, [(1, 1), (0, 0)], "edge")
        rotation = np.pad((worn[:-1].inv() * worn[1:]).as_rotvec() * rate, [(1, 0), (0, 0)], "edge")
        exact = np.hstack([worn.inv().apply(acceleration - GRAVITY), rotation, worn.inv().apply(field)])
        readings.append(exact + personal.normal(0, BIAS) + rng.normal(0, NOISE, exact.shape))
    return np.hstack(readings)
