"""A residual 1D CNN: (batch, channels, time) to class scores."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn


class SignalCnn(nn.Module):
    """A stem, then per further width a block that halves time. The mean and the peak over time are classified.

    Args:
        num_classes: How many scores it gives.
        input_shape: (channels, time).
        widths: The channels of the stem, then of each block.
        kernel: The length of each convolution, in steps.
        dropout: The rate before the class layer.
    """

    def __init__(
        self,
        num_classes: int,
        input_shape: tuple[int, int],
        widths: Sequence[int] = (48, 64, 96, 128),
        kernel: int = 5,
        dropout: float = 0.3,
    ) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.BatchNorm1d(input_shape[0]), _convolution(input_shape[0], widths[0], kernel), nn.ReLU()
        )
        self.branches = nn.ModuleList(
            nn.Sequential(_convolution(narrow, wide, kernel, 2), nn.ReLU(), _convolution(wide, wide, kernel))
            for narrow, wide in pairwise(widths)
        )
        self.shortcuts = nn.ModuleList(_convolution(narrow, wide, 1, 2) for narrow, wide in pairwise(widths))
        self.classifier = nn.Sequential(nn.Dropout(dropout), nn.Linear(2 * widths[-1], num_classes))

    def forward(self, signals: torch.Tensor) -> torch.Tensor:
        features = self.stem(signals)
        for branch, shortcut in zip(self.branches, self.shortcuts, strict=True):
            features = (branch(features) + shortcut(features)).relu()
        return self.classifier(torch.cat([features.mean(dim=2), features.amax(dim=2)], dim=1))


def _convolution(in_channels: int, channels: int, kernel: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv1d(in_channels, channels, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm1d(channels))
