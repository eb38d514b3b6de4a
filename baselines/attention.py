"""Self-attention over a sequence: (batch, tokens, width) to the same."""

import torch
from torch import nn


class Layer(nn.Module):
    """Pre-norm self-attention and an MLP. At these lengths, plain products beat the CPU's fused kernel."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        if width % heads:
            raise ValueError(f"A width of {width} does not divide into {heads} heads.")
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        query, key, value = self.project(tokens).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attention = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(dim=-1)
        tokens = tokens + self.merge((attention @ value).transpose(1, 2).flatten(2))
        return tokens + self.mlp(tokens)


def encoder(width: int, heads: int, layers: int) -> nn.Module:
    return nn.Sequential(*(Layer(width, heads) for _ in range(layers)), nn.LayerNorm(width))
