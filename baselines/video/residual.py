"""A residual convolutional backbone: (batch, channels, time, height, width) to (batch, time / 2, features)."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional


class ResidualCnn(nn.Module):
    """A stem that halves time and space, then one residual block per further width, each after halving space.

    Args:
        in_channels: The input's channels.
        widths: The channels of the stem, then of each block.
        conv3d: If false, each frame is convolved alone, and time is not halved.
        pooling: If false, strided convolutions halve space in place of max pooling.
    """

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (16, 32, 64),
        conv3d: bool = True,
        pooling: bool = True,
    ) -> None:
        super().__init__()
        frames = 3 if conv3d else 1
        layers = [
            _convolution(in_channels, widths[0], (frames, 3, 3), (2 if conv3d else 1, 2, 2)),
            nn.ReLU(inplace=True),
        ]
        for narrow, wide in pairwise(widths):
            layers += [FramePool(), Block(narrow, wide, frames, 1)] if pooling else [Block(narrow, wide, frames, 2)]
        self.layers = nn.Sequential(*layers)
        self.out_features = widths[-1]

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.layers(clips).permute(0, 2, 3, 4, 1).mean(dim=(2, 3))


class Block(nn.Module):
    def __init__(self, in_channels: int, channels: int, frames: int, stride: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            _convolution(in_channels, channels, (frames, 3, 3), (1, stride, stride)),
            nn.ReLU(inplace=True),
            _convolution(channels, channels, (frames, 3, 3), (1, 1, 1)),
        )
        self.shortcut = _convolution(in_channels, channels, (1, 1, 1), (1, stride, stride))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.branch(features).add_(self.shortcut(features)).relu_()


class FramePool(nn.Module):
    """2x2 max pooling of each frame. On a CPU this is several times as fast as MaxPool3d."""

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        frames = features.permute(0, 2, 3, 4, 1).flatten(0, 1).permute(0, 3, 1, 2)
        pooled = functional.max_pool2d(frames, 2, ceil_mode=True).permute(0, 2, 3, 1)
        return pooled.unflatten(0, (-1, features.shape[2])).permute(0, 4, 1, 2, 3)


def _convolution(
    in_channels: int, channels: int, kernel: tuple[int, int, int], stride: tuple[int, int, int]
) -> nn.Module:
    padding = (kernel[0] // 2, kernel[1] // 2, kernel[2] // 2)
    return nn.Sequential(
        nn.Conv3d(in_channels, channels, kernel, stride, padding, bias=False), nn.BatchNorm3d(channels)
    )
