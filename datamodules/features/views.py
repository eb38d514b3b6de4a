"""What models see of features."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import cv2
import numpy as np
import torch

from actionbench.datamodules.base.modality import STRIP_FRAMES, STRIP_SIZE
from actionbench.datamodules.base.sequences import Warped, resample
from actionbench.datamodules.features.reader import FeatureView


@dataclass(frozen=True, kw_only=True)
class Pooled(FeatureView):
    """One value per dimension, for an estimator.

    Attributes:
        pooling: The `mean` over all steps, or their `trend` from start to end, which is 0 for a single step.
    """

    pooling: Literal["mean", "trend"] = "mean"

    def __post_init__(self) -> None:
        if self.pooling not in ("mean", "trend"):
            raise ValueError(f"pooling is mean or trend, not {self.pooling!r}")

    def compute(self, steps: np.ndarray) -> np.ndarray:
        if self.pooling == "trend":
            # At the middle of each step, so that the trend does not depend on how many there are.
            steps = steps * ((2 * np.arange(len(steps)) + 1) / len(steps) - 1)[:, None]
        return steps.mean(axis=0, dtype=float).astype(np.float32)


@dataclass(frozen=True, kw_only=True)
class Stretched(Warped, FeatureView):
    """(dimensions, frames), for a temporal head. Any number of steps is stretched or averaged to `frames`."""

    draws: ClassVar[int] = 0

    frames: int = 16

    def compute(self, steps: np.ndarray) -> np.ndarray:
        return resample(steps, self.stored_frames)

    def vary(self, batch: torch.Tensor, draws: torch.Tensor) -> torch.Tensor:
        return batch

    def finish(self, batch: torch.Tensor) -> torch.Tensor:
        return batch.transpose(1, 2)


@dataclass(frozen=True, kw_only=True)
class FeatureStrip(FeatureView):
    """A heat map, with the dimensions across and time downwards."""

    def compute(self, steps: np.ndarray) -> np.ndarray:
        width = STRIP_FRAMES * STRIP_SIZE
        rows, columns = (
            np.arange(count) * size // count for size, count in zip(steps.shape, (STRIP_SIZE, width), strict=True)
        )
        shown = steps[np.ix_(rows, columns)].astype(float)
        low, high = np.percentile(shown, [1, 99])
        levels = (255 * (shown - low) / (high - low or 1)).clip(0, 255).astype(np.uint8)
        return cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS), cv2.COLOR_BGR2RGB)
