"""A clip as a strip of pictures."""

from dataclasses import dataclass

import cv2
import numpy as np

from actionbench.datamodules.base.modality import STRIP_FRAMES, STRIP_SIZE
from actionbench.datamodules.video.clip import Clip, VideoView


@dataclass(frozen=True)
class ClipStrip(VideoView):
    """Three frames side by side, each fitted whole into a white square."""

    frames: int = STRIP_FRAMES
    size: int = STRIP_SIZE

    def compute(self, clip: Clip) -> np.ndarray:
        height, width = (np.array(clip.frames.shape[1:3]) * self.size / max(clip.frames.shape[1:3])).astype(int).clip(1)
        frames = np.hstack([cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA) for frame in clip.frames])
        spare = self.size - height, self.frames * (self.size - width)
        return np.pad(frames, [*((gap // 2, gap - gap // 2) for gap in spare), (0, 0)], constant_values=255)
