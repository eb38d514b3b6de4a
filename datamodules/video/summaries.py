"""Small views that every video gets. Computing them finds broken files, and comparing them finds copies."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from actionbench.datamodules.video.clip import Clip, VideoView

# Each phase averages four frames, so that a copy at another frame rate still matches.
PHASES, SKETCH_SIZE, LEVELS = 5, 32, 4
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True)
class Duration(VideoView):
    is_summary: ClassVar[bool] = True

    def compute(self, clip: Clip) -> np.ndarray:
        return np.array((clip.duration,), [("seconds", np.float32)])


@dataclass(frozen=True)
class Sketch(VideoView):
    """Each phase's mean picture in grey, and the share of each colour in it."""

    is_summary: ClassVar[bool] = True

    def compute(self, clip: Clip) -> np.ndarray:
        pixels = np.stack([_shrink(frame) for frame in clip.frames]).reshape(PHASES, -1, 3).astype(np.float32)
        grey = (pixels @ LUMA).reshape(PHASES, -1, SKETCH_SIZE, SKETCH_SIZE).mean(axis=1)
        # Soft bins, so that compression noise moves no pixel from one colour to another.
        levels = pixels.transpose(2, 0, 1)[:, :, None] * np.float32((LEVELS - 1) / 255)
        red, green, blue = np.maximum(0, 1 - np.abs(levels - np.arange(LEVELS, dtype=np.float32)[:, None]))
        red_green = (red[:, :, None] * green[:, None]).reshape(PHASES, LEVELS**2, -1)
        colours = red_green @ blue.swapaxes(1, 2) / pixels.shape[1]
        layout = [("grey", np.uint8, grey.shape), ("colours", np.float32, (PHASES, LEVELS**3))]
        return np.array((grey.round(), colours.reshape(PHASES, -1)), layout)


def _shrink(frame: np.ndarray) -> np.ndarray:
    """In two steps, since averaging by a whole factor is far faster than by any other."""
    larger = cv2.resize(frame, (4 * SKETCH_SIZE, 4 * SKETCH_SIZE))
    return cv2.resize(larger, (SKETCH_SIZE, SKETCH_SIZE), interpolation=cv2.INTER_AREA)
