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
        patch: The side of the stem's patches, which makes it a `PatchConv`.
        zero_sum: The share of that stem's kernels that see only change.
    """

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (16, 32, 64),
        conv3d: bool = True,
        pooling: bool = True,
        patch: int | None = None,
        zero_sum: float = 0.0,
    ) -> None:
        super().__init__()
        frames = 3 if conv3d else 1
        if not 0 <= zero_sum <= 1 or (zero_sum and not patch):
            raise ValueError(
                f"zero_sum is a share from 0 to 1 and needs a patch, but is {zero_sum} with patch={patch}."
            )
        stem: nn.Module
        if patch:
            stem = nn.Sequential(PatchConv(in_channels, widths[0], frames, patch, zero_sum), nn.BatchNorm3d(widths[0]))
        else:
            stem = _convolution(in_channels, widths[0], (frames, 3, 3), (2 if conv3d else 1, 2, 2))
        layers = [stem, nn.ReLU(inplace=True)]
        for narrow, wide in pairwise(widths):
            layers += [FramePool(), Block(narrow, wide, frames, 1)] if pooling else [Block(narrow, wide, frames, 2)]
        self.layers = nn.Sequential(*layers)
        self.out_features = widths[-1]

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.layers(clips).permute(0, 2, 3, 4, 1).mean(dim=(2, 3))


class PatchConv(nn.Conv3d):
    """A convolution over patches that do not overlap in space. A share of its kernels sum to zero over time.

    Those are blind to a still scene, which a few hundred clips would teach in place of the action. Starting them so is
    not enough, since training soon undoes it. A kernel of one frame is left free.
    """

    def __init__(self, in_channels: int, channels: int, frames: int, patch: int, zero_sum: float) -> None:
        super().__init__(in_channels, channels, (frames, patch, patch), (min(frames, 2), patch, patch), bias=False)
        self.constrained = round(zero_sum * channels) if frames > 1 else 0

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        centred, free = self.weight[: self.constrained], self.weight[self.constrained :]
        weight = torch.cat([centred - centred.mean(dim=2, keepdim=True), free])
        # The end frames are held, since padding with zeros would look like change.
        reach, count = self.kernel_size[0] // 2, clips.shape[2]
        moments = torch.arange(-reach, count + reach, device=clips.device).clamp(0, count - 1)
        # Picking whole frames is five times as fast on a CPU as torch's own padding.
        held = clips.movedim(1, 4).index_select(1, moments).movedim(4, 1)
        return functional.conv3d(held, weight, stride=self.stride)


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
