"""NumPy and MATLAB arrays, and the one shape that every format ends in."""

from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from actionbench.datamodules.files.matlab import read_variable
from actionbench.datamodules.skeleton.formats import clock, confidence, frames, pyskl
from actionbench.datamodules.skeleton.formats.joint_names import key_of, layout_advice
from actionbench.datamodules.skeleton.formats.pickles import load_plain
from actionbench.datamodules.skeleton.formats.placeholders import is_placeholder
from actionbench.datamodules.skeleton.formats.recording import Recording
from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.limits import check_shape

NAMES = ("joints", "keypoints", "keypoint", "poses", "landmarks", "pose_landmarks")
FEW = 4  # People.


def read_npy(path: Path, layout: Layout) -> Recording:
    """An array of numbers, or of objects: an entry per frame."""
    with path.open("rb") as file:
        if not _checked_dtype(file).hasobject:
            return Recording(people_first(np.load(path)), "a NumPy array")
        saved = load_plain(file)
    if saved.ndim == 0:
        return from_objects(saved.item(), layout, "a NumPy file")
    if all(isinstance(frame, dict) and all(isinstance(joint, Integral) for joint in frame) for frame in saved):
        return Recording(_spacejam_joints(saved, layout), "SpaceJam's dicts")
    return frames.read(saved, layout, "a NumPy file")


def read_pickle(path: Path, layout: Layout) -> Recording:
    with path.open("rb") as file:
        return from_objects(load_plain(file), layout, "a pickle")


def from_objects(saved: Any, layout: Layout, container: str) -> Recording:
    """One of MMAction2's annotations, an array, or an entry per frame."""
    if annotations := pyskl.annotations_in(saved):
        if len(annotations) > 1:
            raise ValueError(f"it holds {len(annotations):,} clips. Pass it as dataset.manifest")
        return pyskl.recording_of(annotations[0])
    if isinstance(saved, np.ndarray) and saved.dtype != object:
        return Recording(people_first(saved), f"an array in {container}")
    return frames.read(saved, layout, container)


def _spacejam_joints(saved: np.ndarray, layout: Layout) -> np.ndarray:
    check_shape(shape := (len(saved), len(layout.joints), 2))
    joints = np.full(shape, np.nan, np.float32)
    for pose, frame in zip(joints, saved, strict=True):
        if not all(0 <= joint < len(pose) for joint in frame):
            raise ValueError(f"it holds objects, but not one dict per frame from joint numbers below {len(pose)}")
        for joint, place in frame.items():
            pose[joint] = place
    return joints


def read_npz(path: Path, layout: Layout) -> Recording:
    """The archive's only array, or the one with a usual name for joints. Another may state the rate."""

    def member(name: str) -> np.ndarray:
        with archive.open(members[name]) as file:
            _checked_dtype(file)
            file.seek(0)
            return npy.read_array(file)

    with ZipFile(path) as archive:
        members = {member.removesuffix(".npy"): member for member in archive.namelist()}
        rates = [name for name in members if key_of(name) in clock.RATES]
        others = [name for name in members if name not in rates]
        if not (names := others if len(others) == 1 else [name for name in NAMES if name in members]):
            raise ValueError(f"it holds {', '.join(members)}. Name the array of joints one of {', '.join(NAMES)}")
        fps = clock.rate_of(member(rates[0])) if rates else None
        return Recording(people_first(member(names[0])), f"the array {names[0]} of a NumPy archive", fps=fps)


def read_mat(path: Path, layout: Layout) -> np.ndarray:
    """As in UTD-MHAD: d_skel of (joints, 3, frames)."""
    return np.atleast_3d(read_variable(path, "d_skel")).transpose(2, 0, 1)


def _checked_dtype(file: IO[bytes]) -> np.dtype:
    """Read an array's header, and refuse one that is too large."""
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    check_shape((shape[1], shape[0], *shape[2:]) if _has_frames_first(shape) else shape)
    if dtype.kind not in "fiubO":
        raise ValueError(f"it holds {dtype}, not numbers")
    return dtype


def _has_frames_first(shape: Sequence[int]) -> bool:
    """A detector's frames stack to (frames, people, ...) where each has as many people. No clip is that short."""
    return len(shape) == 4 and 0 < shape[1] <= FEW and shape[0] > 2 * FEW


def people_first(values: np.ndarray) -> np.ndarray:
    return values.swapaxes(0, 1) if _has_frames_first(values.shape) else values


def as_bodies(values: np.ndarray, layout: Layout, last_column: confidence.LastColumn = None) -> np.ndarray:
    """Check the shape, and mark as missing what is not finite, is the origin or a placeholder, or has no confidence."""
    count, dimensions, given = len(layout.joints), layout.dimensions, values.shape
    if values.ndim == 2 and given[1] % count == 0:  # A row per frame, with one joint after another.
        values = values.reshape(len(values), count, given[1] // count)
    if has_joints := values.ndim in (3, 4) and values.shape[-2] == count:
        values = confidence.coordinates_and_confidence(values, layout, last_column)
    if not has_joints or values.shape[-1] - dimensions not in (0, 1):
        raise ValueError(
            f"its shape is {given}, and the layout expects ([people,] frames, {count}, {dimensions}), "
            f"or one more column for confidence. {_advice(values.shape, count)}"
        )
    check_shape(values.shape)
    values = values.reshape(-1, *values.shape[-3:]) if values.size else np.zeros((0, 0, *values.shape[-2:]))
    if len(values) > max(FEW, values.shape[1]) and np.isfinite(values).all(axis=(1, 2, 3)).mean() > 0.5:
        raise ValueError(f"its shape {values.shape} has more people than frames. Put people on the first axis")
    places = values[..., :dimensions].astype(np.float32, order="C")
    size = np.abs(places) @ np.ones(dimensions, np.float32)
    places[~np.isfinite(size) | (size == 0) | confidence.is_unfound(values, dimensions, last_column)] = np.nan
    if (placeholders := is_placeholder(places)).any():
        places[placeholders] = np.nan
    return places


def _advice(shape: Sequence[int], count: int) -> str:
    if len(shape) == 2:
        return layout_advice(*(shape[1] / width for width in (2, 3, 4)))
    if len(shape) in (3, 4) and shape[-1] in (2, 3, 4):
        return layout_advice(shape[-2]) if shape[-2] != count else f"Pass dataset.dimensions={min(shape[-1], 3)}"
    return "Check dataset.layout and dataset.dimensions"
