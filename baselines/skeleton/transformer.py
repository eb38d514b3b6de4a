"""The encoder-decoder transformer of "Effects of variable pose input on neural network model performance for
classifying basketball player activity"."""

import torch
from torch import nn


class PoseTransformer(nn.Module):
    """Each frame's joints and their centre of mass are a token. One learned query reads the encoded frames.

    Args:
        num_classes: How many scores it gives.
        input_shape: (channels, time, joints).
        width: The features per token.
        heads: How many attention heads there are. It must divide `width`.
        layers: How many encoder layers there are. The decoder has one.
        feedforward: The hidden width of each layer.
        dropout: The rate on the tokens and in the decoder.
    """

    def __init__(
        self,
        num_classes: int,
        input_shape: tuple[int, int, int],
        width: int = 128,
        heads: int = 4,
        layers: int = 2,
        feedforward: int = 2048,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        channels, frames, joints = input_shape
        if width % heads:
            raise ValueError(f"A width of {width} does not divide into {heads} heads.")
        self.standardise = nn.BatchNorm1d(channels * (joints + 1), affine=False)
        self.project = nn.Linear(channels * (joints + 1), width)
        self.place = nn.Parameter(0.2 * torch.randn(frames, width))
        self.query = nn.Parameter(0.2 * torch.randn(1, 1, width))
        sizes = {"d_model": width, "nhead": heads, "dim_feedforward": feedforward, "batch_first": True}
        # Dropout on the wide hidden layers would take a CPU longer than the layers do.
        self.encoder = nn.Sequential(*(nn.TransformerEncoderLayer(**sizes, dropout=0) for _ in range(layers)))  # type: ignore[arg-type]
        self.decoder = nn.TransformerDecoderLayer(**sizes, dropout=dropout)  # type: ignore[arg-type]
        self.dropout = nn.Dropout(dropout)
        self.classifier = nn.Linear(width, num_classes)

    def forward(self, joints: torch.Tensor) -> torch.Tensor:
        features = torch.cat([joints, joints.mean(dim=3, keepdim=True)], dim=3).transpose(2, 3).flatten(1, 2)
        frames = self.encoder(self.dropout(self.project(self.standardise(features).transpose(1, 2)) + self.place))
        return self.classifier(self.decoder(self.query.expand(frames.shape[0], -1, -1), frames)[:, 0])
