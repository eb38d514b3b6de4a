"""Temporal heads: (batch, time, features) to (batch, features)."""

from collections.abc import Sequence

import torch
from torch import nn

from actionbench.baselines.attention import encoder

PLACE_WAVES = 8


class Mean(nn.Module):
    """The mean over time, which ignores the order of the steps.

    Args:
        in_features: The backbone's features per step.
    """

    def __init__(self, in_features: int) -> None:
        super().__init__()
        self.out_features = in_features

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return steps.mean(dim=1)


class Lstm(nn.Module):
    """Stacked LSTM layers. Their outputs are averaged, which trains faster than taking the last.

    Args:
        in_features: The backbone's features per step.
        width: Of the hidden state and the output.
        layers: How many are stacked.
    """

    def __init__(self, in_features: int, width: int = 128, layers: int = 2) -> None:
        super().__init__()
        self.norm_in = StepNorm(in_features)
        self.lstm = nn.LSTM(in_features, width, layers, batch_first=True)
        self.norm_out = nn.LayerNorm(width)
        self.out_features = width

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return self.norm_out(self.lstm(self.norm_in(steps))[0].mean(dim=1))


class Relations(nn.Module):
    """A multi-scale Temporal Relation Network (Zhou et al. 2018): per scale, an MLP over ordered tuples of steps.

    The tuples are fixed and evenly spread, since the view already moves the frames in training.

    Args:
        in_features: The backbone's features per step.
        width: Of each MLP and the output.
        scales: The steps per tuple, at each scale.
        tuples: How many are averaged at each scale.
    """

    def __init__(self, in_features: int, width: int = 128, scales: Sequence[int] = (2, 3, 4), tuples: int = 3) -> None:
        super().__init__()
        self.scales, self.tuples, self.out_features = scales, tuples, width
        self.norm_in = StepNorm(in_features)
        self.relations = nn.ModuleList(
            nn.Sequential(nn.Linear(scale * in_features, width), nn.ReLU(), nn.Linear(width, width)) for scale in scales
        )
        self.norm_out = nn.LayerNorm(width)

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        steps, count = self.norm_in(steps), steps.shape[1]
        total = torch.zeros((), device=steps.device)
        for scale, relation in zip(self.scales, self.relations, strict=True):
            # Each tuple takes one step from each of `scale` equal parts of the clip.
            shifts = (torch.arange(self.tuples, device=steps.device)[:, None] + 0.5) / self.tuples
            places = torch.arange(scale, device=steps.device) + shifts
            total = total + relation(steps[:, (places * count / scale).long()].flatten(2)).mean(dim=1)
        return self.norm_out(total)


class Attention(nn.Module):
    """A transformer encoder over the steps, which know their place in the clip from fixed cosines.

    Args:
        in_features: The backbone's features per step.
        width: Of each token and the output.
        heads: How many attention heads there are. It must divide `width`.
        layers: How many encoder layers there are.
    """

    def __init__(self, in_features: int, width: int = 128, heads: int = 4, layers: int = 2) -> None:
        super().__init__()
        self.embed = nn.Sequential(StepNorm(in_features), nn.Linear(in_features, width))
        self.place = nn.Linear(PLACE_WAVES, width, bias=False)
        self.encoder = encoder(width, heads, layers)
        self.out_features = width

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        times = (torch.arange(steps.shape[1], device=steps.device) + 0.5) / steps.shape[1]
        waves = torch.cos(torch.pi * times[:, None] * torch.arange(1, PLACE_WAVES + 1, device=steps.device))
        return self.encoder(self.embed(steps) + self.place(waves)).mean(dim=1)


class StepNorm(nn.BatchNorm1d):
    """Pooled features differ little between clips at first, and each layer of a head shrinks them further."""

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return super().forward(steps.transpose(1, 2)).transpose(1, 2)
