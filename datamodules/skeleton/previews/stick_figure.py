"""Draw joints as a stick figure, still or animated."""

import cv2
import numpy as np

from actionbench.datamodules.skeleton.layout import Layout

SIDE_COLOURS = {"left": (213, 94, 0), "right": (0, 114, 178)}
MIDDLE_COLOUR = (70, 70, 70)
# 3D figures are turned by this much, so that motion towards the camera shows.
QUARTER_VIEW = np.radians(35)
SUBPIXEL_BITS = 3


def fitted(joints: np.ndarray, size: int) -> np.ndarray:
    """Upright joints (..., 2 or 3) as pixels, all within one square."""
    across = joints[..., 0]
    if joints.shape[-1] == 3:
        across = across * np.cos(QUARTER_VIEW) + joints[..., 2] * np.sin(QUARTER_VIEW)
    flat = np.stack([across, -joints[..., 1]], axis=-1)
    low, high = np.nanmin(flat.reshape(-1, 2), axis=0), np.nanmax(flat.reshape(-1, 2), axis=0)
    return size / 2 + (flat - (low + high) / 2) * 0.88 * size / max((high - low).max(), 1e-9)


def draw(canvas: np.ndarray, people: np.ndarray, layout: Layout) -> np.ndarray:
    """Pixels (people, joints, 2). The left side is orange and the right blue."""
    sides = [name.partition("_")[0] for name in layout.numbers]
    for joints in people:
        for a, b in layout.links():
            if np.isfinite(joints[[a, b]]).all():
                colour = SIDE_COLOURS.get(sides[a]) or SIDE_COLOURS.get(sides[b]) or MIDDLE_COLOUR
                start, end = (joints[[a, b]] * 2**SUBPIXEL_BITS).astype(int).tolist()
                cv2.line(canvas, start, end, colour, max(2, len(canvas) // 150), cv2.LINE_AA, SUBPIXEL_BITS)
    return canvas


def stills(joints: np.ndarray, layout: Layout, count: int, size: int) -> np.ndarray:
    """`count` pictures at even times, from joints of (people, frames, joints, coordinates)."""
    pixels = fitted(joints[:, ((np.arange(count) + 0.5) * joints.shape[1] / count).astype(int)], size)
    return np.stack([draw(blank(size), people, layout) for people in pixels.swapaxes(0, 1)])


def blank(size: int) -> np.ndarray:
    return np.full((size, size, 3), 255, np.uint8)
