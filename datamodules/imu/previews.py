"""Signals as a plot, and as an animated figure."""

from dataclasses import dataclass

import cv2
import numpy as np

from actionbench.datamodules.base.modality import ANIMATED_FRAMES, ANIMATED_SIZE, STRIP_FRAMES, STRIP_SIZE
from actionbench.datamodules.imu import puppet
from actionbench.datamodules.imu.reader import ImuView
from actionbench.datamodules.imu.segmentation import single_actions
from actionbench.datamodules.imu.signals import Signals
from actionbench.datamodules.skeleton.previews.stick_figure import SIDE_COLOURS, stills

AXIS_COLOURS = (*SIDE_COLOURS.values(), (0, 158, 115))
SEGMENT_SHADE = (226, 226, 226)


@dataclass(frozen=True, kw_only=True)
class SignalStrip(ImuView):
    """The first sensor's acceleration above its rotation, each at its own scale. Single actions are shaded."""

    typical_seconds: float

    def compute(self, signals: Signals) -> np.ndarray:
        canvas = np.full((STRIP_SIZE, STRIP_FRAMES * STRIP_SIZE, 3), 255, np.uint8)
        across = np.linspace(0, canvas.shape[1] - 1, len(signals.rotation))
        for _, start, end, _ in single_actions(signals, self.typical_seconds):
            canvas[:, int(across[start]) + 1 : int(across[end - 1])] = SEGMENT_SHADE
        for half, values in enumerate((signals.acceleration[:, 0], signals.rotation[:, 0])):
            down = (half + 0.5 - 0.45 * values / max(1.0, np.abs(values).max())) * STRIP_SIZE / 2
            for axis, colour in zip(down.T, AXIS_COLOURS, strict=True):
                cv2.polylines(canvas, [(8 * np.c_[across, axis]).astype(np.int32)], False, colour, 1, cv2.LINE_AA, 3)
        return canvas


@dataclass(frozen=True, kw_only=True)
class SensorAnimation(ImuView):
    def compute(self, signals: Signals) -> np.ndarray:
        return stills(puppet.posed(signals, self.reader.sensors), puppet.LAYOUT, ANIMATED_FRAMES, ANIMATED_SIZE)
