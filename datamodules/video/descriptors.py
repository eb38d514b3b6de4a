"""Hand-designed vectors for classical estimators: where, when and which way a clip moves."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from actionbench.datamodules.base.view import Copies
from actionbench.datamodules.video import focus, motion
from actionbench.datamodules.video.clip import Clip, VideoView

CELL_PIXELS = 12


@dataclass(frozen=True)
class Descriptor(Copies, VideoView):
    """Stored for the clip and for its mirror image. `size` plays no part: the grid sets the resolution.

    Attributes:
        cells: How many parts the grid has along each side of the frame.
        phases: How many parts it has in time.
        bins: How many directions a histogram has.
    """

    cells: int = 3
    phases: int = 3
    bins: int = 8

    @abstractmethod
    def measure(self, clip: Clip, size: int) -> np.ndarray:
        """The motion in each frame: (T, size, size, 1) for a change of grey, or (T, size, size, 2) for a flow."""

    @abstractmethod
    def describe(self, moves: np.ndarray, grey: np.ndarray) -> list[np.ndarray]: ...

    def compute(self, clip: Clip) -> np.ndarray:
        size = self.cells * CELL_PIXELS
        moves = self.measure(clip, size)
        grey = focus.framed(clip.shared(motion.grey, motion.FLOW_SIZE), clip, size, self.focus).astype(np.float32)
        mirrored = moves[:, :, ::-1] * np.array([-1, 1] if moves.shape[-1] == 2 else 1, np.float32)
        copies = self.describe(moves, grey), self.describe(mirrored, grey[:, :, ::-1])
        return np.stack([np.concatenate(parts, axis=None, dtype=np.float32) for parts in copies])

    def histograms(self, down: np.ndarray, right: np.ndarray, weight: np.ndarray | float = 1.0) -> np.ndarray:
        """The directions of a field of vectors in each phase and cell."""
        direction = np.rint(np.arctan2(down, right) * (self.bins / (2 * np.pi))).astype(int) % self.bins
        grid = (self.phases, self.cells, self.cells)
        parts = np.ix_(*(np.arange(size) * count // size for size, count in zip(down.shape, grid, strict=True)))
        places = np.ravel_multi_index((*parts, direction), (*grid, self.bins))
        votes = _damped(np.hypot(down, right) * weight)
        return np.bincount(places.ravel(), votes.ravel(), np.prod(grid) * self.bins).reshape(*grid, -1) / votes.size


@dataclass(frozen=True)
class DifferenceGrid(Descriptor):
    """The energy of frame differences over a grid and by height, and the directions of their edges."""

    def measure(self, clip: Clip, size: int) -> np.ndarray:
        return focus.differences(clip, size, self.focus)[..., None]

    def describe(self, moves: np.ndarray, grey: np.ndarray) -> list[np.ndarray]:
        change = moves[..., 0]
        energy, (down, right) = _damped(np.abs(change)), _slopes(grey)
        by_height = _pool(energy, 2 * self.phases, 4 * self.cells, 1)
        parts = [
            _pool(energy, self.phases, 2 * self.cells, 2 * self.cells),
            by_height,
            self.histograms(*_slopes(change)),
            # An edge that darkens has moved towards its bright side.
            self.histograms(-change * down, -change * right, 1 / (np.hypot(down, right) + 5)),
        ]
        return [*map(_root_shares, parts), np.sqrt(_pool(by_height, self.phases, self.cells))]


@dataclass(frozen=True)
class FlowHistograms(Descriptor):
    """Histograms of the flow's direction, of its boundaries (Dalal et al. 2006), and of the edges that move.

    Attributes:
        boundaries: Whether to include the histograms of the flow's boundaries.
    """

    boundaries: bool = True

    def measure(self, clip: Clip, size: int) -> np.ndarray:
        return focus.flow(clip, size, self.focus)

    def describe(self, moves: np.ndarray, grey: np.ndarray) -> list[np.ndarray]:
        right, down = moves[..., 0], moves[..., 1]
        flow = self.histograms(down, right)
        parts = [flow, self.histograms(*_slopes(grey), np.hypot(down, right))]
        if self.boundaries:
            parts += [self.histograms(*_slopes(right)), self.histograms(*_slopes(down))]
        return [*map(_root_shares, parts), np.sqrt(flow.sum(axis=2))]


def _slopes(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.gradient(images, axis=1), np.gradient(images, axis=2)


def _damped(strength: np.ndarray) -> np.ndarray:
    """The root keeps fast motion from drowning the rest, and the fraction fades noise."""
    return np.sqrt(strength) * strength / (strength + strength.mean() / 2 + 1e-9)


def _pool(values: np.ndarray, *parts: int) -> np.ndarray:
    """Average the leading axes down to the given numbers of parts."""
    for axis, count in enumerate(parts):
        edges = np.arange(count + 1) * values.shape[axis] // count
        sums = np.add.reduceat(values, edges[:-1], axis=axis)
        values = sums / np.diff(edges).clip(1).reshape(-1, *[1] * (values.ndim - axis - 1))
    return values


def _root_shares(values: np.ndarray) -> np.ndarray:
    """Shares ignore how strong the motion is overall, and their roots keep one cell from drowning the rest."""
    return np.sqrt(values / (values.sum() + 1e-12))
