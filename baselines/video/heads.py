"""Temporal heads: (batch, time, features) to (batch, features)."""

import torch
from torch import nn


class Mean(nn.Module):
    def __init__(self, in_features: int) -> None:
        super().__init__()
        self.out_features = in_features

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return steps.mean(dim=1)


class Lstm(nn.Module):
    """Stacked LSTM layers. Their outputs are averaged, which trains faster than taking the last."""

    def __init__(self, in_features: int, width: int = 128, layers: int = 2) -> None:
        super().__init__()
        # Pooled features differ little between clips at first, and each LSTM layer shrinks them further.
        self.norm_in = nn.BatchNorm1d(in_features)
        self.lstm = nn.LSTM(in_features, width, layers, batch_first=True)
        self.norm_out = nn.LayerNorm(width)
        self.out_features = width

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        steps = self.norm_in(steps.transpose(1, 2)).transpose(1, 2)
        return self.norm_out(self.lstm(steps)[0].mean(dim=1))
