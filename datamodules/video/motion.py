"""Motion between a clip's frames.

It is measured between distinct frames only, and then repeated as the frames were. So padding a short clip
adds no false stillness. A clip of one frame has no motion.
"""

import cv2
import numpy as np

from actionbench.datamodules.video.clip import Clip

FLOW_SIZE = 96


def resize(images: np.ndarray, size: int) -> np.ndarray:
    """Squeeze whole images into a square, so that neither head nor feet are cut off."""
    return np.stack([cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA) for image in images])


def differences(clip: Clip, size: int) -> np.ndarray:
    """Signed changes of grey level, as float32 (T, size, size)."""
    grey, _ = _distinct_grey(clip, size)
    return _stretch(np.diff(grey.astype(np.float32), axis=0), clip)


def optical_flow(clip: Clip, size: int) -> np.ndarray:
    """Dense inverse search flow (Kroeger et al. 2016) as float32 (T, size, size, 2).

    The unit is frame sizes per second, x first. Each field's median, which is the camera's pan, is removed.
    """
    working_size = max(size, FLOW_SIZE)
    grey, times = _distinct_grey(clip, working_size)
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(1)
    fields = []
    for before, after, seconds in zip(grey, grey[1:], np.diff(times), strict=False):
        flow = search.calc(before, after, None)  # type: ignore[call-overload]
        fields.append((flow - np.median(flow[::4, ::4], axis=(0, 1))) / np.float32(working_size * seconds))
    return _stretch(resize(np.stack(fields), size), clip)


def _distinct_grey(clip: Clip, size: int) -> tuple[np.ndarray, np.ndarray]:
    times, first = np.unique(clip.times, return_index=True)
    if len(times) == 1:
        times, first = np.array([0.0, 1.0]), first.repeat(2)
    return resize(np.stack([cv2.cvtColor(clip.frames[i], cv2.COLOR_RGB2GRAY) for i in first]), size), times


def _stretch(steps: np.ndarray, clip: Clip) -> np.ndarray:
    count = len(clip.frames)
    return steps[((np.arange(count) + 0.5) * len(steps) / count).astype(int)]
