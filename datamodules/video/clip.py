"""What video views are computed from."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from actionbench.datamodules.base.view import View
from actionbench.datamodules.video.sampling import Sampling

# Frames are shrunk to this short edge as they are decoded, unless a view asks for more.
WORKING_EDGE = 256
MOST_PIXELS = 2**28  # Of one sample. 64 frames of size 512 need 166 million.
SMALLEST_WINDOW = 0.4  # Of the window that follows what moves, as a share of the frame's height.


@dataclass(frozen=True)
class Clip:
    """One sample's frames, as a VideoView gets them.

    Attributes:
        frames: Read-only uint8 RGB (time, height, width, 3), evenly spaced in time. A short clip repeats frames.
        times: Each frame's seconds since the sample's start, so repeats share one.
        duration: The sample's length in seconds.
        seed: For random draws that are the same for one sample every time.
    """

    frames: np.ndarray
    times: np.ndarray
    duration: float
    seed: int = 0

    def shared(self, measure: Callable[..., np.ndarray], *arguments: int) -> np.ndarray:
        """`measure(clip, *arguments)`, taken once for all the views that ask."""
        if (key := (measure, arguments)) not in self._measured:
            self._measured[key] = measure(self, *arguments)
        return self._measured[key]

    @cached_property
    def _measured(self) -> dict[object, np.ndarray]:
        return {}


@dataclass(frozen=True)
class VideoView(View):
    """Subclass it as a frozen dataclass, and give it `compute(clip)`.

    Attributes:
        frames: How many frames the model sees. `compute` gets `sampled_frames` of them.
        size: The side in pixels of the square that the model sees.
        focus: Follow what moves, in place of showing the whole frame.
        crop_first: With `focus`, decode enough pixels to fill `size` from that window.
    """

    modality: ClassVar[str] = "video"

    frames: int = 16
    size: int = 64
    focus: bool = field(default=False, kw_only=True)
    crop_first: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        for name, low, high in (("frames", 1, 1024), ("size", 8, 2048)):
            value = getattr(self, name)
            if not isinstance(value, int) or not low <= value <= high:
                raise ValueError(f"{name} is a whole number from {low} to {high}, not {value!r}")
        if (pixels := self.sampled_frames * max(self.stored_size, self.short_edge) ** 2) > MOST_PIXELS:
            raise ValueError(
                f"{self.frames} frames of size {self.size} need {pixels:,} pixels, and the limit is {MOST_PIXELS:,}"
            )

    @property
    def sampled_frames(self) -> int:
        """A quarter more than the model sees, so that training can shift and stretch time."""
        return self.frames + self.frames // 4

    @property
    def stored_size(self) -> int:
        """An eighth more than the model sees, so that training crops stay sharp."""
        return self.size + self.size // 8

    @property
    def short_edge(self) -> int:
        window = SMALLEST_WINDOW if self.focus and self.crop_first else 1
        return max(WORKING_EDGE, math.ceil(self.stored_size / window))

    @property
    def request(self) -> Sampling:
        return Sampling(self.sampled_frames, self.short_edge)

    def blank(self) -> Clip:
        count = self.sampled_frames
        frames = np.random.default_rng(0).integers(0, 256, (count, 240, 320, 3), dtype=np.uint8)
        return Clip(frames, np.arange(count) / count, 1.0)
