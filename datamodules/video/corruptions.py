"""Test conditions. They change the decoded frames before any view sees them, so they work for every model."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from zlib import crc32

import cv2
import numpy as np

from actionbench.datamodules.video.clip import WORKING_EDGE, Clip, VideoView
from actionbench.datamodules.video.sampling import Sampling

Rng = np.random.Generator


def _light(clip: Clip, gain: float, rng: Rng) -> np.ndarray:
    return _each_frame(clip, lambda frame: cv2.convertScaleAbs(frame, alpha=gain))


def _contrast(clip: Clip, kept: float, rng: Rng) -> np.ndarray:
    mean = float(clip.frames[:, ::8, ::8].mean())
    return _each_frame(clip, lambda frame: cv2.convertScaleAbs(frame, alpha=kept, beta=(1 - kept) * mean))


def _blur(clip: Clip, share_of_short_edge: float, rng: Rng) -> np.ndarray:
    sigma = share_of_short_edge * min(clip.frames.shape[1:3])
    return _each_frame(clip, lambda frame: cv2.GaussianBlur(frame, (0, 0), sigma))


def _noise(clip: Clip, grey_levels: float, rng: Rng) -> np.ndarray:
    height, width = clip.frames.shape[1:3]
    # The grain is as coarse in larger frames, where shrinking would otherwise average it away.
    scale = min(1, WORKING_EDGE / min(height, width))
    shape = round(height * scale), round(width * scale), 3
    # Each frame takes its own stretch of one long draw, which is far faster than a draw per frame.
    size = math.prod(shape)
    noise = (grey_levels * rng.standard_normal(2 * size, np.float32)).round().astype(np.int16)

    def noisy(frame: np.ndarray) -> np.ndarray:
        start = rng.integers(size)
        grain = cv2.resize(noise[start : start + size].reshape(shape), (width, height), interpolation=cv2.INTER_NEAREST)
        return cv2.add(frame, grain, dtype=cv2.CV_8U)

    return _each_frame(clip, noisy)


def _occlusion(clip: Clip, share_of_area: float, rng: Rng) -> np.ndarray:
    sides = np.array(clip.frames.shape[1:3])
    box = sides * np.sqrt(share_of_area)
    (top, left), (height, width) = ((sides - box) * rng.random(2)).astype(int), box.round().astype(int)
    frames = clip.frames.copy()
    frames[:, top : top + height, left : left + width] = 128
    return frames


def _dropped_frames(clip: Clip, share: float, rng: Rng) -> np.ndarray:
    """The frame before a dropped one stays on screen."""
    first, repeats = _distinct(clip)
    kept = first.copy()
    kept[1 + rng.permutation(len(first) - 1)[: round(share * len(first))]] = 0
    return clip.frames[np.maximum.accumulate(kept)[repeats]]


def _shuffled(clip: Clip, _: float, rng: Rng) -> np.ndarray:
    first, repeats = _distinct(clip)
    return clip.frames[rng.permutation(first)[repeats]]


def _frozen(clip: Clip, _: float, rng: Rng) -> np.ndarray:
    return clip.frames[[len(clip.frames) // 2] * len(clip.frames)]


def _distinct(clip: Clip) -> tuple[np.ndarray, np.ndarray]:
    return np.unique(clip.times, return_index=True, return_inverse=True)[1:]


def _each_frame(clip: Clip, change: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    first, repeats = _distinct(clip)
    changed = [change(clip.frames[i]) for i in first]
    return np.stack([changed[i] for i in repeats])


# Each with its strengths, from level 1 up.
CORRUPTIONS: dict[str, tuple[Callable[[Clip, float, Rng], np.ndarray], tuple[float, ...]]] = {
    "darker": (_light, (0.6, 0.35, 0.15)),
    "brighter": (_light, (1.4, 2.0, 3.0)),
    "low_contrast": (_contrast, (0.6, 0.35, 0.15)),
    "blur": (_blur, (0.01, 0.02, 0.04)),
    "noise": (_noise, (15, 35, 70)),
    "occlusion": (_occlusion, (0.1, 0.25, 0.45)),
    "dropped_frames": (_dropped_frames, (0.25, 0.5, 0.75)),
    "shuffled": (_shuffled, (1,)),
    "frozen": (_frozen, (1,)),
}


@dataclass(frozen=True, kw_only=True)
class Corrupted(VideoView):
    """Another view, computed from corrupted frames. The randomness depends on the sample and the corruption only."""

    view: VideoView
    corruption: str
    level: int

    @cached_property
    def example(self) -> np.ndarray:
        return self.view.example

    @property
    def sampled_frames(self) -> int:
        return self.view.sampled_frames

    @property
    def request(self) -> Sampling:
        return self.view.request

    def compute(self, clip: Clip) -> np.ndarray:
        corrupt, strengths = CORRUPTIONS[self.corruption]
        rng = np.random.default_rng([clip.seed, crc32(self.corruption.encode())])
        return self.view.compute(replace(clip, frames=corrupt(clip, strengths[self.level - 1], rng)))
