"""NumPy and MATLAB arrays, and the one shape that every format ends in."""

from pathlib import Path
from typing import IO
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from actionbench.datamodules.files.matlab import read_variable
from actionbench.datamodules.skeleton.formats.pickles import load_plain
from actionbench.datamodules.skeleton.formats.placeholders import is_placeholder
from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.limits import check_shape

NAMES = ("joints", "keypoints", "keypoint", "poses")
# Estimators' confidences can pass 1 a little.
MOST_CONFIDENCE = 1.5


def read_npy(path: Path, layout: Layout) -> np.ndarray:
    """An array of numbers, or SpaceJam's pickled list of frames, each from joint numbers to places."""
    with path.open("rb") as file:
        if not _checked_dtype(file).hasobject:
            return np.load(path)
        frames = list(load_plain(file))
    check_shape((len(frames), len(layout.joints), 2))
    joints = np.full((len(frames), len(layout.joints), 2), np.nan, np.float32)
    for pose, frame in zip(joints, frames, strict=True):
        if not isinstance(frame, dict) or not all(0 <= joint < len(pose) for joint in frame):
            raise ValueError(f"it holds objects, but not one dict per frame from joint numbers below {len(pose)}")
        for joint, place in frame.items():
            pose[joint] = place
    return joints


def read_npz(path: Path, layout: Layout) -> np.ndarray:
    """The archive's only array, or the one with a usual name for joints."""
    with ZipFile(path) as archive:
        members = {member.removesuffix(".npy"): member for member in archive.namelist()}
        names = list(members) if len(members) == 1 else [name for name in NAMES if name in members]
        if not names:
            raise ValueError(f"it holds {', '.join(members)}. Name the array of joints one of {', '.join(NAMES)}")
        with archive.open(members[names[0]]) as file:
            _checked_dtype(file)
            file.seek(0)
            return npy.read_array(file)


def read_mat(path: Path, layout: Layout) -> np.ndarray:
    """As in UTD-MHAD: d_skel of (joints, 3, frames)."""
    return np.atleast_3d(read_variable(path, "d_skel")).transpose(2, 0, 1)


def _checked_dtype(file: IO[bytes]) -> np.dtype:
    """Read an array's header, and refuse one that is too large."""
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    check_shape(shape)
    if dtype.kind not in "fiubO":
        raise ValueError(f"it holds {dtype}, not numbers")
    return dtype


def as_bodies(values: np.ndarray, layout: Layout) -> np.ndarray:
    """Check the shape, and mark as missing what is not finite, is the origin or a placeholder, or has no confidence."""
    count, dimensions = len(layout.joints), layout.dimensions
    if values.ndim not in (3, 4) or values.shape[-2] != count or values.shape[-1] - dimensions not in (0, 1):
        raise ValueError(
            f"its shape is {values.shape}, and the layout expects ([people,] frames, {count}, {dimensions}), "
            "or one more column for confidence. Check dataset.layout and dataset.dimensions"
        )
    check_shape(values.shape)
    values = values.reshape(-1, *values.shape[-3:]) if values.size else np.zeros((0, 0, *values.shape[-2:]))
    if len(values) > max(4, values.shape[1]) and np.isfinite(values).all(axis=(1, 2, 3)).mean() > 0.5:
        raise ValueError(f"its shape {values.shape} has more people than frames. Put people on the first axis")
    places, confidence = values[..., :dimensions].astype(np.float32), values[..., dimensions:]
    if (wrong := (confidence < 0) | (confidence > MOST_CONFIDENCE)).any():
        # A joint that was not found may have its placeholder in the last column too.
        unfound = (confidence == -1) | (values == confidence).all(axis=-1, keepdims=True) & (confidence % 1 == 0)
        if (wrong & ~unfound).any():
            raise ValueError("its last column is no confidence from 0 to 1. If it is z, pass dataset.dimensions=3")
    size = np.abs(places) @ np.ones(dimensions, np.float32)
    places[~np.isfinite(size) | (size == 0) | (wrong | (confidence == 0)).any(axis=-1)] = np.nan
    if (placeholders := is_placeholder(places)).any():
        places[placeholders] = np.nan
    return places
