"""Each modality's sample as a strip of pictures, and as an animation."""

from dataclasses import dataclass

import cv2
import numpy as np

from actionbench.bench.report.previews import puppet
from actionbench.bench.report.previews.stick_figure import SIDE_COLOURS, stills
from actionbench.datamodules.imu.reader import ImuView
from actionbench.datamodules.imu.segmentation import single_actions
from actionbench.datamodules.imu.signals import Signals
from actionbench.datamodules.skeleton.poses import Poses
from actionbench.datamodules.skeleton.reader import PoseView
from actionbench.datamodules.video.clip import Clip, VideoView

FRAMES, SIZE = 3, 112
ANIMATED_FRAMES, ANIMATED_SIZE = 40, 160
AXIS_COLOURS = (*SIDE_COLOURS.values(), (0, 158, 115))
SEGMENT_SHADE = (226, 226, 226)


@dataclass(frozen=True)
class ClipStrip(VideoView):
    """Three frames side by side, each fitted whole into a white square."""

    frames: int = FRAMES
    size: int = SIZE

    def compute(self, clip: Clip) -> np.ndarray:
        height, width = (np.array(clip.frames.shape[1:3]) * self.size / max(clip.frames.shape[1:3])).astype(int).clip(1)
        frames = np.hstack([cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA) for frame in clip.frames])
        spare = self.size - height, self.frames * (self.size - width)
        return np.pad(frames, [*((gap // 2, gap - gap // 2) for gap in spare), (0, 0)], constant_values=255)


@dataclass(frozen=True, kw_only=True)
class PoseStrip(PoseView):
    def compute(self, poses: Poses) -> np.ndarray:
        return np.hstack(list(stills(poses.joints, self.reader.layout, FRAMES, SIZE)))


@dataclass(frozen=True, kw_only=True)
class SignalStrip(ImuView):
    """The first sensor's acceleration above its rotation, each at its own scale. Single actions are shaded."""

    typical_seconds: float

    def compute(self, signals: Signals) -> np.ndarray:
        canvas = np.full((SIZE, FRAMES * SIZE, 3), 255, np.uint8)
        across = np.linspace(0, canvas.shape[1] - 1, len(signals.rotation))
        for _, start, end, _ in single_actions(signals, self.typical_seconds):
            canvas[:, int(across[start]) + 1 : int(across[end - 1])] = SEGMENT_SHADE
        for half, values in enumerate((signals.acceleration[:, 0], signals.rotation[:, 0])):
            down = (half + 0.5 - 0.45 * values / max(1.0, np.abs(values).max())) * SIZE / 2
            for axis, colour in zip(down.T, AXIS_COLOURS, strict=True):
                cv2.polylines(canvas, [(8 * np.c_[across, axis]).astype(np.int32)], False, colour, 1, cv2.LINE_AA, 3)
        return canvas


@dataclass(frozen=True, kw_only=True)
class PoseAnimation(PoseView):
    def compute(self, poses: Poses) -> np.ndarray:
        return stills(poses.joints, self.reader.layout, ANIMATED_FRAMES, ANIMATED_SIZE)


@dataclass(frozen=True, kw_only=True)
class SensorAnimation(ImuView):
    def compute(self, signals: Signals) -> np.ndarray:
        return stills(puppet.posed(signals, self.reader.sensors), puppet.LAYOUT, ANIMATED_FRAMES, ANIMATED_SIZE)
