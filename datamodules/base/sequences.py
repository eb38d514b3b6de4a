"""What joints and wearable signals share: values over time, on the first axis of a sample."""

import hashlib
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import torch

from actionbench.datamodules.base.view import MOST_COPIES, View, to_device_of


@dataclass(frozen=True)
class Ticks:
    """The timeline of a recording that is sampled evenly."""

    count: int
    rate: float

    @property
    def duration(self) -> float:
        return self.count / self.rate

    def span(self, start: float | None, end: float | None) -> range:
        first, last = (int(np.ceil(seconds * self.rate - 1e-6)) for seconds in (start or 0, end or self.duration))
        return range(first, min(last, self.count))


def summary(seconds: float, values: np.ndarray, repairs: Mapping[str, int] | None = None) -> np.ndarray:
    """A reader's summary. Its mark is the same for a mirrored copy, and all zeros for a sample that never moves."""
    changes = np.sort(np.nan_to_num(np.abs(np.diff(values, axis=0))), axis=None)
    facts = {
        "seconds": np.float32(seconds),
        "mark": np.void(hashlib.sha256(changes.data).digest()[:16] if changes.any() else bytes(16)),
        **{name: np.int32(count) for name, count in (repairs or {}).items()},
    }
    return np.array(tuple(facts.values()), [(name, value.dtype) for name, value in facts.items()])


def fill_gaps(values: np.ndarray) -> np.ndarray:
    """Replace NaN with a line between the neighbours in time. A series with no value at all stays NaN."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    count = len(values)
    steps = np.arange(count).reshape(-1, *[1] * (values.ndim - 1))
    before = np.maximum.accumulate(np.where(missing, -1, steps))
    after = np.minimum.accumulate(np.where(missing, count, steps)[::-1])[::-1]
    before, after = np.where(before < 0, after, before), np.where(after == count, before, after)
    first, last = (np.take_along_axis(values, side.clip(0, count - 1), 0) for side in (before, after))
    return first + (last - first) * ((steps - before) / np.maximum(after - before, 1)).astype(values.dtype)


def resample(values: np.ndarray, count: int) -> np.ndarray:
    """Stretch to `count` steps. Where that shrinks them, neighbours are averaged so that none is lost."""
    if len(values) >= 2 * count:
        edges = np.arange(count + 1) * len(values) // count
        sizes = np.diff(edges).reshape(-1, *[1] * (values.ndim - 1)).astype(values.dtype)
        return np.add.reduceat(values, edges[:-1]) / sizes
    places = np.linspace(0, len(values) - 1, count)
    before = places.astype(int)
    share = (places - before).reshape(-1, *[1] * (values.ndim - 1)).astype(values.dtype)
    return values[before] * (1 - share) + values[np.minimum(before + 1, len(values) - 1)] * share


def rotations(angles: torch.Tensor) -> torch.Tensor:
    """Matrices (..., 3, 3) from rotation vectors (..., 3)."""
    skew = torch.linalg.cross(torch.eye(3).expand(*angles.shape, 3), angles[..., None, :].expand(*angles.shape, 3))
    return torch.linalg.matrix_exp(skew)


@dataclass(frozen=True, kw_only=True)
class Warped(View):
    """Stored as (time, ...), with a quarter more steps than a model sees. Training trims and bends time.

    Attributes:
        frames: How many steps the model sees.
        trim: The most that each end loses in training, as a share of the length.
        bend: The most that training shifts the middle in time, as a share of what is left.
        noise: The standard deviation of the noise that training adds.
        copies: How many fixed variants there are, before mirroring. The first is unchanged.
    """

    draws: ClassVar[int]  # How many random numbers `vary` takes per sample.

    frames: int = 32
    trim: float = field(default=0.15, compare=False)
    bend: float = field(default=0.1, compare=False)
    noise: float = field(default=0.0, compare=False)
    copies: int = field(default=1, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.frames, int) or not 4 <= self.frames <= 4096:
            raise ValueError(f"frames is a whole number from 4 to 4096, not {self.frames!r}")
        if not isinstance(self.copies, int) or not 1 <= self.copies <= MOST_COPIES:
            raise ValueError(f"copies is a whole number from 1 to {MOST_COPIES}, not {self.copies!r}")

    @property
    def stored_frames(self) -> int:
        return self.frames + self.frames // 4

    @abstractmethod
    def vary(self, batch: torch.Tensor, draws: torch.Tensor) -> torch.Tensor:
        """Change each sample by its draws, which lie between -1 and 1. Draws of 0 change nothing."""

    @abstractmethod
    def finish(self, batch: torch.Tensor) -> torch.Tensor:
        """From (batch, time, ...) to a model's input."""

    def mirror_image(self, batch: torch.Tensor) -> torch.Tensor | None:
        return None

    def prepare(self, batch: torch.Tensor) -> torch.Tensor:
        return self.finish(self._retimed(batch, torch.zeros(len(batch), 3), 0))

    def augment(self, batch: torch.Tensor, generator: torch.Generator, mirror: bool) -> torch.Tensor:
        draws = 2 * torch.rand(len(batch), 4 + self.draws, generator=generator) - 1
        batch = self._changed(batch, draws)
        if self.noise:
            batch = batch + to_device_of(batch, self.noise * torch.randn(batch.shape, generator=generator)) * (
                batch != 0
            )
        if mirror and (image := self.mirror_image(batch)) is not None:
            batch = torch.where(to_device_of(batch, draws[:, 3] < 0).view(-1, *[1] * (batch.ndim - 1)), image, batch)
        return self.finish(batch)

    def variants(self, batch: torch.Tensor, mirror: bool) -> list[torch.Tensor]:
        draws = 2 * torch.rand(self.copies - 1, 4 + self.draws, generator=torch.Generator().manual_seed(0)) - 1
        copies = [self._retimed(batch, torch.zeros(len(batch), 3), 0)]
        copies += [self._changed(batch, draw.expand(len(batch), -1)) for draw in draws]
        both = ((copy, self.mirror_image(copy) if mirror else None) for copy in copies)
        return [self.finish(one) for pair in both for one in pair if one is not None]

    def _changed(self, batch: torch.Tensor, draws: torch.Tensor) -> torch.Tensor:
        return self.vary(self._retimed(batch, draws[:, :3], self.trim), draws[:, 4:])

    def _retimed(self, batch: torch.Tensor, draws: torch.Tensor, trim: float) -> torch.Tensor:
        even = torch.linspace(0, 1, self.frames)
        start, cut = (trim * draws[:, :2, None].abs()).unbind(1)
        places = start + (1 - start - cut) * (even + self.bend * draws[:, 2:] * torch.sin(torch.pi * even))
        stored = batch.shape[1]
        weights = (1 - (places[..., None] * (stored - 1) - torch.arange(stored)).abs()).clamp(min=0)
        with torch.autocast(batch.device.type, enabled=False):
            return (to_device_of(batch, weights) @ batch.flatten(2)).view(len(batch), self.frames, *batch.shape[2:])
