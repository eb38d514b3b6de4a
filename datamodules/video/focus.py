"""A window that follows what moves, so that a distant player fills a small input. It needs no detector or label."""

import numpy as np
from scipy.ndimage import gaussian_filter

from actionbench.datamodules.video import motion
from actionbench.datamodules.video.clip import SMALLEST_WINDOW, Clip

GRID = 32
# The window's side, in standard deviations of where the motion is: down, then across.
SPREADS = np.array([5.0, 4.0])


def activity(clip: Clip) -> np.ndarray:
    """How much each cell of a grid moves, beyond what most of the frame does: (T, GRID, GRID)."""
    flow = motion.resize(clip.shared(motion.optical_flow, motion.FLOW_SIZE), GRID)
    speed = np.hypot(flow[..., 0], flow[..., 1])
    return np.maximum(0, speed - 2 * np.median(speed, axis=(1, 2), keepdims=True))


def windows(clip: Clip) -> np.ndarray:
    """Each frame's top, left, bottom and right, as shares of it: a square of one size that moves smoothly.

    A frame that is no wider than tall is taken for a player's crop already, and stays whole. So does a still clip.
    """
    count, height, width = clip.frames.shape[:3]
    if width <= height or not (energy := np.pad(clip.shared(activity)[:, 1:-1, 1:-1], [(0,), (1,), (1,)])).any():
        return _whole(clip)
    # Calm frames count for less, but one violent frame does not decide.
    totals = energy.sum(axis=(1, 2), keepdims=True, dtype=np.float64)
    weights = np.square(gaussian_filter(energy / (totals + totals.mean() / 2), (count / 5, 1, 1)))
    weights += 1e-6 * weights.mean(axis=0)
    profiles = np.stack([weights.sum(axis=2), weights.sum(axis=1)], axis=1) / weights.sum(axis=(1, 2))[:, None, None]
    places = (np.arange(GRID) + 0.5) / GRID
    centres = profiles @ places
    spread = np.sqrt((profiles @ places**2 - centres**2).mean(axis=0).clip(0))
    frame = np.array([1, width / height])
    half = np.clip((SPREADS * spread * frame).max(), SMALLEST_WINDOW, 1) / frame / 2
    centres = centres.clip(half, 1 - half)
    return np.hstack([centres - half, centres + half])


def framed(
    images: np.ndarray, clip: Clip, size: int, focus: bool, chosen: np.ndarray | None = None, steady: bool = False
) -> np.ndarray:
    """Given an image per frame of the clip, each one or its window, squeezed into a square.

    A steady window stays where it mostly is, for a network that would take its motion for the scene's.
    """
    shares = clip.shared(windows) if focus else _whole(clip)
    if steady:
        shares = np.broadcast_to(np.median(shares, axis=0), shares.shape)
    return _cut(images, shares, size) if chosen is None else _cut(images[chosen], shares[chosen], size)


def flow(clip: Clip, size: int, focus: bool) -> np.ndarray:
    return framed(clip.shared(motion.optical_flow, max(size, motion.FLOW_SIZE)), clip, size, focus)


def differences(clip: Clip, size: int, focus: bool) -> np.ndarray:
    """Taken before the window is cut, so that its own motion is not in them."""
    return framed(motion.differences(clip, max(size, motion.FLOW_SIZE)), clip, size, focus)


def _whole(clip: Clip) -> np.ndarray:
    return np.tile([0.0, 0.0, 1.0, 1.0], (len(clip.frames), 1))


def _cut(images: np.ndarray, shares: np.ndarray, size: int) -> np.ndarray:
    edges = shares * np.tile(images.shape[1:3], 2)
    corners, (height, width) = edges[:, :2].astype(int), np.maximum(1, edges[0, 2:] - edges[0, :2]).astype(int)
    cuts = (image[top : top + height, left : left + width] for image, (top, left) in zip(images, corners, strict=True))
    return motion.resize(cuts, size)
