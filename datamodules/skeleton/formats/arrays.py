"""NumPy and MATLAB arrays, and the one shape that every format ends in."""

from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from scipy.io import loadmat

from actionbench.datamodules.skeleton.formats.pickles import load_plain
from actionbench.datamodules.skeleton.layout import Layout

NAMES = ("joints", "keypoints", "keypoint", "poses")
# Estimators' confidences can pass 1 a little.
MOST_CONFIDENCE = 1.5


def read_npy(path: Path, layout: Layout) -> np.ndarray:
    """An array of numbers, or SpaceJam's pickled list of frames, each from joint numbers to places."""
    with path.open("rb") as file:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        if not read_header(file)[2].hasobject:
            return np.load(path)
        frames = list(load_plain(file))
    joints = np.full((len(frames), len(layout.joints), 2), np.nan, np.float32)
    for own, frame in zip(joints, frames, strict=True):
        if not isinstance(frame, dict) or not all(0 <= joint < len(own) for joint in frame):
            raise ValueError(f"it holds objects, but not one dict per frame from joint numbers below {len(own)}")
        for joint, place in frame.items():
            own[joint] = place
    return joints


def read_npz(path: Path, layout: Layout) -> np.ndarray:
    with np.load(path) as saved:
        names = saved.files if len(saved.files) == 1 else [name for name in NAMES if name in saved]
        if not names:
            raise ValueError(f"it holds {', '.join(saved.files)}. Name the array of joints one of {', '.join(NAMES)}")
        return saved[names[0]]


def read_mat(path: Path, layout: Layout) -> np.ndarray:
    """As in UTD-MHAD."""
    with path.open("rb") as file:
        if "d_skel" not in (saved := loadmat(file)):
            raise ValueError("it holds no d_skel of (joints, 3, frames)")
    return np.atleast_3d(saved["d_skel"]).transpose(2, 0, 1)


def as_bodies(values: np.ndarray, layout: Layout) -> np.ndarray:
    """Check the shape, and mark as missing what is not finite, lies exactly at the origin or has no confidence."""
    count, dimensions = len(layout.joints), layout.dimensions
    if values.ndim not in (3, 4) or values.shape[-2] != count or values.shape[-1] - dimensions not in (0, 1):
        raise ValueError(
            f"its shape is {values.shape}, and the layout expects ([people,] frames, {count}, {dimensions}), "
            "or one more column for confidence. Check dataset.layout and dataset.dimensions"
        )
    values = values.reshape(-1, *values.shape[-3:]) if values.size else np.zeros((0, 0, *values.shape[-2:]))
    if len(values) > max(4, values.shape[1]) and np.isfinite(values).all(axis=(1, 2, 3)).mean() > 0.5:
        raise ValueError(f"its shape {values.shape} has more people than frames. Put people on the first axis")
    places, confidence = values[..., :dimensions].astype(np.float32), values[..., dimensions:]
    if ((confidence < 0) | (confidence > MOST_CONFIDENCE)).any():
        raise ValueError("its last column is no confidence from 0 to 1. If it is z, pass dataset.dimensions=3")
    size = np.abs(places) @ np.ones(dimensions, np.float32)
    places[~np.isfinite(size) | (size == 0) | (confidence == 0).any(axis=-1)] = np.nan
    return places
