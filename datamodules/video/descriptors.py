"""Hand-designed vectors for classical estimators: where and when a clip moves."""

from dataclasses import dataclass

import numpy as np

from actionbench.datamodules.video import motion
from actionbench.datamodules.video.clip import Clip, VideoView


@dataclass(frozen=True)
class DifferenceGrid(VideoView):
    """The energy of frame differences, pooled over a grid in each phase of the clip and over time alone."""

    cells: int = 6
    phases: int = 3

    def compute(self, clip: Clip) -> np.ndarray:
        energy = np.abs(motion.differences(clip, self.size))[..., None]
        parts = [
            _pool(energy, self.phases, self.cells, self.cells),
            _pool(energy, 2 * self.phases, 2 * self.cells, 1),
            _pool(energy, len(energy), 1, 1),
        ]
        return np.concatenate([*map(_root_shares, parts), [np.log1p(energy.mean())]], dtype=np.float32)


@dataclass(frozen=True)
class FlowHistograms(VideoView):
    """Histograms of the flow's direction, weighted by its speed, over a grid in each phase of the clip."""

    cells: int = 3
    phases: int = 3
    bins: int = 8

    def compute(self, clip: Clip) -> np.ndarray:
        flow = motion.optical_flow(clip, min(self.size, 32))
        speed = np.hypot(flow[..., 0], flow[..., 1])
        turns = np.arctan2(flow[..., 1], flow[..., 0]) / (2 * np.pi)
        direction = np.rint(turns * self.bins).astype(int) % self.bins
        votes = np.eye(self.bins, dtype=np.float32)[direction] * speed[..., None]
        parts = [_pool(votes, self.phases, self.cells, self.cells), _pool(votes, 2 * self.phases, 1, 1)]
        return np.concatenate([*map(_root_shares, parts), [np.sqrt(speed.mean())]], dtype=np.float32)


def _pool(values: np.ndarray, *parts: int) -> np.ndarray:
    """Average the leading axes down to the given numbers of parts."""
    for axis, count in enumerate(parts):
        edges = np.arange(count + 1) * values.shape[axis] // count
        sums = np.add.reduceat(values, edges[:-1], axis=axis)
        values = sums / np.diff(edges).clip(1).reshape(-1, *[1] * (values.ndim - axis - 1))
    return values


def _root_shares(values: np.ndarray) -> np.ndarray:
    """Shares ignore how strong the motion is overall, and their roots keep one cell from drowning the rest."""
    return np.sqrt(values.ravel() / (values.sum() + 1e-9))
