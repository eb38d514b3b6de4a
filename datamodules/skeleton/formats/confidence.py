"""Tell a confidence from z, in the last column of an array that does not name its columns."""

from typing import Literal

import numpy as np

from actionbench.datamodules.skeleton.layout import Layout, shipped_name

LastColumn = Literal["z", "confidence"] | None

USUAL = 1.5  # Estimators' confidences can pass 1 a little.
RAW = 10  # Raw heat maps pass it further: AlphaPose's reach 6.
LARGER = 3  # A body in pixels is at least this many times as large as such a score. In metres, it is not.
VISIBLE = 0.75


def coordinates_and_confidence(values: np.ndarray, layout: Layout, last: LastColumn) -> np.ndarray:
    """Less the columns that play no part: MediaPipe's presence, and z in two dimensions."""
    width, dimensions = values.shape[-1], layout.dimensions
    if last == "z" and width == 3:
        return values[..., :dimensions]
    if is_mediapipe(layout) and width in (4, 5):
        return values[..., [*range(dimensions), 3]]
    if width == dimensions == 3 and last == "confidence":
        raise ValueError("with a confidence as its third column, it has no z. Pass dataset.dimensions=2")
    if width == dimensions == 3 and is_mediapipe(layout) and _is_visibility(values[..., 2]):
        raise ValueError(
            "its last column looks like a visibility. If it is one, pass dataset.dimensions=2. "
            "If it is z, pass dataset.last_column=z"
        )
    return values


def is_unfound(values: np.ndarray, dimensions: int, last: LastColumn) -> np.ndarray:
    """For each joint, whether the column after its coordinates, if there is one, says that it was not found."""
    confidence = values[..., dimensions:]
    if not (unusual := (confidence < 0) | (confidence > USUAL)).any():
        return (confidence == 0).any(axis=-1)
    # A joint that was not found may have its placeholder in the last column too.
    placeholder = (confidence == -1) | (values == confidence).all(axis=-1, keepdims=True) & (confidence % 1 == 0)
    if last != "confidence" and (unusual & ~placeholder).any() and not _is_raw(np.where(placeholder, np.nan, values)):
        if_z = "If it is z, pass dataset.dimensions=3. " * (dimensions == 2)
        raise ValueError(
            f"its last column is no confidence from 0 to 1. {if_z}If it is a confidence on another scale, "
            "pass dataset.last_column=confidence"
        )
    return ((confidence <= 0) | (unusual & placeholder)).any(axis=-1)


def _is_visibility(column: np.ndarray) -> bool:
    """MediaPipe measures z from the hips, so it has both signs."""
    found = column[np.abs(column) > 0]
    return bool(len(found) and found.min() >= 0 and found.max() <= 1 and np.median(found) > VISIBLE)


def _is_raw(values: np.ndarray) -> bool:
    """Whether the last column is on another scale than the body, or the same throughout, as no z is."""
    poses = values.reshape(-1, *values.shape[-2:])
    sides = np.fmax.reduce(poses, axis=1) - np.fmin.reduce(poses, axis=1)
    sizes = np.nan_to_num(sides[:, :-1]).max(axis=1)
    scores = poses[..., -1][np.abs(poses[..., -1]) > 0]
    if scores.min() < 0 or not sizes.any():
        return False
    return bool(np.ptp(scores) == 0 or scores.max() <= min(RAW, np.median(sizes[sizes > 0]) / LARGER))


def is_mediapipe(layout: Layout) -> bool:
    return len(layout.joints) == 33 and shipped_name(layout) == "mediapipe33"
