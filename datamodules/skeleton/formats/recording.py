"""What each format hands to the reader, and how single sightings of people become that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.limits import check_shape

COLUMNS = ("x", "y", "z", "confidence")
MOST_TRACKS = 32  # Of more ids, most are the same people found again, so they are followed by place instead.

# How far a person's place on the first axis can be believed.
Order = Literal["tracked", "usual", "any"]


@dataclass(frozen=True)
class Recording:
    """One clip as its file holds it.

    Attributes:
        joints: ([people,] frames, joints, columns), with NaN for what is missing.
        format: What kind of file it is, in words.
        axes: What it holds of each joint. Empty where it does not name that, so that the number of columns decides.
        fps: The rate that the file states.
        order: Whether people keep their places for certain, as a rule, or not at all.
        columns: A table's headings, and what each was read as.
    """

    joints: np.ndarray
    format: str
    axes: str = ""
    fps: float | None = None
    order: Order = "usual"
    columns: Sequence[tuple[str, str]] = ()


def named_places(values: np.ndarray, layout: Layout) -> tuple[np.ndarray, str]:
    """The layout's coordinates from all four COLUMNS, where one that the file lacks is NaN, and which it has."""
    found = [
        name for name, column in zip(COLUMNS, np.moveaxis(values, -1, 0), strict=True) if np.isfinite(column).any()
    ]
    if layout.dimensions == 3 and "x" in found and "z" not in found:
        raise ValueError("its joints have no z. Pass dataset.dimensions=2")
    if not (values[..., 3] != 0).any(where=np.isfinite(values[..., 3])):  # As from a model that gives none.
        found, values = [name for name in found if name != "confidence"], values[..., :3]
    used = [name for name in found if name != "z" or layout.dimensions == 3]
    places = np.where((values[..., 3:] <= 0).any(axis=-1, keepdims=True), np.nan, values[..., : layout.dimensions])
    return places, ", ".join(used) + " (z needs dataset.dimensions=3)" * (used != found) or "none"


def gathered(poses: np.ndarray, frames: np.ndarray, count: int, ids: Sequence[object]) -> tuple[np.ndarray, Order]:
    """(people, `count` frames, joints, columns) from each sighting's pose, frame and id, which may be None."""
    turns, tracks = turn_in_group(frames), pd.factorize(pd.Series(ids, dtype=object))[0]
    # Without a tracker, AlphaPose gives everyone the same id.
    has_ids = (
        turns.any() and 0 <= tracks.min() <= tracks.max() < MOST_TRACKS and not turn_in_group(frames, tracks).any()
    )
    places = tracks if has_ids else turns
    check_shape(shape := (int(places.max(initial=-1)) + 1, count, *poses.shape[1:]))
    bodies = np.full(shape, np.nan, np.float32)
    bodies[places, frames] = poses
    return bodies, "usual" if has_ids else "any"


def turn_in_group(*keys: np.ndarray) -> np.ndarray:
    """For each position, how many earlier ones have the same keys."""
    return pd.DataFrame(dict(enumerate(keys))).groupby([*range(len(keys))], dropna=False).cumcount().to_numpy(int)
