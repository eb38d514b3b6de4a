"""The graph network of the same paper as the pose transformer."""

from itertools import pairwise

import torch
from torch import nn

from actionbench.baselines.skeleton.graph import Bones, JointNorm, neighbours


class GcnGru(nn.Module):
    """Graph convolutions in each frame, a GRU along each joint, a mean over joints and time, and two dense layers.

    All joints share the weights, so each gets a learned offset after the first layer to be told apart.

    Args:
        num_classes: How many scores it gives.
        input_shape: (channels, time, joints).
        bones: The pairs of joints that are linked, by index.
        width: The features per joint, in the graph layers and the GRU.
        layers: How many graph convolutions there are.
        dropout: The rate after each of those, and before the class layer.
    """

    adjacency: torch.Tensor

    def __init__(
        self,
        num_classes: int,
        input_shape: tuple[int, int, int],
        bones: Bones,
        width: int = 64,
        layers: int = 4,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        channels, _, joints = input_shape
        self.register_buffer("adjacency", neighbours(bones, joints))
        self.standardise = JointNorm(channels * joints)
        self.identity = nn.Parameter(0.5 * torch.randn(joints, width))
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise([channels, *[width] * layers]))
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(layers + 1))
        self.gru = nn.GRU(width, width)
        self.dropout = nn.Dropout(dropout)
        self.classifier = nn.Sequential(
            nn.Linear(width, width // 2), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width // 2, num_classes)
        )

    def forward(self, joints: torch.Tensor) -> torch.Tensor:
        nodes = self.standardise(joints).transpose(0, 1)
        for depth, (layer, norm) in enumerate(zip(self.layers, self.norms, strict=False)):
            mixed = layer(self.adjacency @ nodes)
            mixed = norm(mixed.flatten(0, 2)).view(mixed.shape)
            # Four rounds of averaging would blur the joints into one, so the later layers are residual.
            nodes = nodes + mixed.relu() if depth else (mixed + self.identity.to(mixed.dtype)).relu()
            nodes = nodes * self.dropout(torch.ones_like(nodes[:1, :, :1]))
        tracks = self.gru(nodes.flatten(1, 2))[0].unflatten(1, nodes.shape[1:3])
        return self.classifier(self.norms[-1](tracks.mean(dim=(0, 2))))
