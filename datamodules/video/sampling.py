"""Which moments of a clip a view gets, and at what size."""

from dataclasses import dataclass

import numpy as np

# Where the windows at a fixed frame rate lie, from the clip's start (0) to its end (1).
PLACES = (0.5, 0.0, 1.0)
WINDOWS = len(PLACES) + 1


@dataclass(frozen=True)
class Sampling:
    """What a view asks of the reader. With `fps`, the frames are those of `window_times`, in the order of time."""

    count: int
    short_edge: int
    fps: float | None = None


def window_times(duration: float, count: int, fps: float) -> np.ndarray:
    """The seconds of `count` frames, as (WINDOWS, frames). Times outside the clip stand for its first or last frame.

    Three windows have the given rate. The last is spread over the clip, so that all of it counts at any length.
    """
    middles = np.arange(frames := count // WINDOWS) + 0.5
    at_rate = [place * (duration - frames / fps) + middles / fps for place in PLACES]
    return np.stack([*at_rate, middles * duration / frames])
