"""A GRU over a few series: (batch, features, time) to class scores."""

import torch
from torch import nn


class SeriesGru(nn.Module):
    """Each feature is standardised at each step, so that it shows how a sample differs from the usual motion.

    Args:
        num_classes: How many scores it gives.
        input_shape: (features, time).
        width: Of the GRU and the dense layer after it.
        dropout: The rate before the class layer.
    """

    def __init__(self, num_classes: int, input_shape: tuple[int, int], width: int = 32, dropout: float = 0.2) -> None:
        super().__init__()
        self.standardise = nn.BatchNorm1d(input_shape[0] * input_shape[1], affine=False)
        self.gru = nn.GRU(input_shape[0], width, batch_first=True)
        self.classifier = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, num_classes)
        )

    def forward(self, series: torch.Tensor) -> torch.Tensor:
        steps = self.standardise(series.flatten(1)).view(series.shape).transpose(1, 2)
        return self.classifier(self.gru(steps)[0][:, -1])
