"""Motion between a clip's frames.

It is measured between distinct frames only, and then repeated as the frames were. So padding a short clip
adds no false stillness. A clip of one frame has no motion.
"""

from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np

from actionbench.datamodules.video.clip import Clip

FLOW_SIZE = 96
CAMERA_POINTS, CAMERA_ROUNDS = 16, 5


def resize(images: Iterable[np.ndarray], size: int) -> np.ndarray:
    """Squeeze whole images into a square, so that neither head nor feet are cut off."""

    def squeezed(image: np.ndarray) -> np.ndarray:
        shrinks = min(image.shape[:2]) >= size
        return cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)

    return np.stack([squeezed(image) for image in images])


def grey(clip: Clip, size: int) -> np.ndarray:
    return resize((cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in clip.frames), size)


def differences(clip: Clip, size: int) -> np.ndarray:
    """Signed changes of grey level, as float32 (T, size, size)."""
    images, _ = _distinct_grey(clip, size)
    return _stretch(np.diff(images.astype(np.float32), axis=0), clip)


def optical_flow(clip: Clip, size: int) -> np.ndarray:
    """Dense inverse search flow (Kroeger et al. 2016) as float32 (T, size, size, 2), less the camera's motion.

    The unit is frame sizes per second, x first.
    """
    images, times = _distinct_grey(clip, size)
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(1)
    fields = np.stack([search.calc(*pair, None) for pair in pairwise(images)])  # type: ignore[call-overload]
    seconds = np.diff(times).astype(np.float32).reshape(-1, 1, 1, 1)
    return _stretch((fields - camera_motion(fields)) / (size * seconds), clip)


def camera_motion(fields: np.ndarray) -> np.ndarray:
    """The pan, zoom and roll that most of each field agrees on: an affine fit that outliers lose their say in."""
    count, size = fields.shape[:2]
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    places = np.stack(np.broadcast_arrays(np.float32(1), axis[:, None], axis), axis=-1)
    picked = slice(size // CAMERA_POINTS // 2, None, size // CAMERA_POINTS)
    points, flow = places[picked, picked].reshape(-1, 3), fields[:, picked, picked].reshape(count, -1, 2)
    fitted = np.median(flow, axis=1, keepdims=True)
    for _ in range(CAMERA_ROUNDS):
        misfit = np.square(flow - fitted).sum(axis=2, keepdims=True)
        trust = 1 / np.square(1 + misfit / (2 * np.median(misfit, axis=1, keepdims=True) + 1e-6))
        weighted = (trust * points).swapaxes(1, 2)
        affine = np.linalg.solve(weighted @ points, weighted @ flow)
        fitted = points @ affine
    return (places.reshape(-1, 3) @ affine).reshape(fields.shape)


def _distinct_grey(clip: Clip, size: int) -> tuple[np.ndarray, np.ndarray]:
    times, first = np.unique(clip.times, return_index=True)
    if len(times) == 1:
        times, first = np.array([0.0, 1.0]), first.repeat(2)
    return clip.shared(grey, size)[first], times


def _stretch(steps: np.ndarray, clip: Clip) -> np.ndarray:
    count = len(clip.frames)
    return steps[((np.arange(count) + 0.5) * len(steps) / count).astype(int)]
