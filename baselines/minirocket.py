"""MiniRocket (Dempster et al. 2021): how often each of many fixed convolutions passes a threshold."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, TransformerMixin
from torch.nn import functional

LENGTH, MOST_DILATIONS, MOST_CHANNELS, BATCH = 9, 32, 9, 32
# Every way to put three weights of 2 among six of -1.
KERNELS = torch.tensor([[2.0 if i in taps else -1.0 for i in range(LENGTH)] for taps in combinations(range(LENGTH), 3)])
GOLDEN_RATIO = (1 + 5**0.5) / 2


class MiniRocket(TransformerMixin, BaseEstimator):
    """For one view of (channels, time, ...). Each kernel sums a few standardised channels that are drawn at random.

    Each threshold is a quantile of the kernel's output on one training sample. Every convolution is padded.

    Args:
        input_shape: The view's shape, which its flattened rows are given back.
        features: About how many features it gives.
        random_state: Seeds the choice of channels and samples.
    """

    def __init__(self, input_shape: Sequence[int], features: int = 10_000, random_state: int | None = None) -> None:
        self.input_shape, self.features, self.random_state = input_shape, features, random_state

    def fit(self, flat: np.ndarray, targets: object = None) -> Self:
        rng = np.random.default_rng(self.random_state)
        sample = self._series(flat[rng.permutation(len(flat))[:2000]])
        self.mean_ = sample.mean(dim=(0, 2))[:, None].numpy()
        self.spread_ = sample.std(dim=(0, 2))[:, None].numpy() + np.float32(1e-6)
        channels, steps = sample.shape[1:]

        per_kernel = max(1, self.features // len(KERNELS))
        ladder = np.geomspace(1, max(1, (steps - 1) / (LENGTH - 1)), min(per_kernel, MOST_DILATIONS)).astype(int)
        self.dilations_ = ladder.tolist()
        sizes = np.exp2(rng.uniform(0, np.log2(min(channels, MOST_CHANNELS) + 1), (len(ladder), len(KERNELS), 1)))
        self.mixes_ = (rng.random((*sizes.shape[:2], channels)).argsort(axis=2) < sizes.astype(int)).astype(np.float32)

        shape = len(ladder), len(KERNELS), -(-per_kernel // len(ladder))
        quantiles = (np.arange(1, np.prod(shape) + 1) * GOLDEN_RATIO % 1).reshape(shape)
        examples = sample[rng.integers(len(sample), size=len(KERNELS))]
        outputs = np.stack([out.diagonal().T.sort().values.numpy() for out in self._convolved(examples)])
        self.thresholds_ = np.take_along_axis(outputs, (quantiles * steps).astype(int), axis=2) + np.float32(1e-3)
        return self

    def transform(self, flat: np.ndarray) -> np.ndarray:
        features = np.empty((len(flat), *self.thresholds_.shape), np.float32)
        for start in range(0, len(flat), BATCH):
            for rung, out in enumerate(self._convolved(self._series(flat[start : start + BATCH]))):
                sides = (out[:, :, None] - torch.from_numpy(self.thresholds_[rung, :, :, None])).sign_()
                features[start : start + BATCH, rung] = (sides.mean(dim=3).numpy() + 1) / 2
        return features.reshape(len(flat), -1)

    def _series(self, flat: np.ndarray) -> torch.Tensor:
        return torch.tensor(flat, dtype=torch.float32).view(len(flat), *self.input_shape).movedim(2, -1).flatten(1, -2)

    def _convolved(self, series: torch.Tensor) -> Iterator[torch.Tensor]:
        """(samples, kernels, time) for each rung of the ladder of dilations."""
        series = (series - torch.from_numpy(self.mean_)) / torch.from_numpy(self.spread_)
        for dilation, mix in zip(self.dilations_, self.mixes_, strict=True):
            mixed = torch.from_numpy(mix) @ functional.pad(series, [LENGTH // 2 * dilation] * 2)
            # Tap by tap, which on a CPU is several times as fast as a grouped convolution.
            out = torch.zeros(len(series), len(KERNELS), series.shape[2])
            for tap, weights in enumerate(KERNELS.T):
                out.addcmul_(mixed.narrow(2, tap * dilation, series.shape[2]), weights[:, None])
            yield out
