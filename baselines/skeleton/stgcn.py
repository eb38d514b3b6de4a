"""ST-GCN++ (Duan et al. 2022): learned graphs with a residual link, and temporal convolutions in six branches."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from actionbench.baselines.skeleton.graph import Bones, JointNorm, neighbours

DILATIONS = (1, 2, 3, 4)


class StGcn(nn.Module):
    """One block per width. Time is halved wherever the width grows. Features stay (batch, time, joints, channels).

    Args:
        num_classes: How many scores it gives.
        input_shape: (channels, time, joints).
        bones: The pairs of joints that are linked, by index.
        widths: The channels of each block.
        dropout: The rate before the class layer.
    """

    def __init__(
        self,
        num_classes: int,
        input_shape: tuple[int, int, int],
        bones: Bones,
        widths: Sequence[int] = (48, 96, 192),
        dropout: float = 0.3,
    ) -> None:
        super().__init__()
        channels, _, joints = input_shape
        near = neighbours(bones, joints)
        graphs = torch.stack([torch.eye(joints), near, near @ near])
        self.standardise = JointNorm(channels * joints)
        self.blocks = nn.Sequential(
            *(
                Block(narrow, wide, graphs, stride=2 if depth and wide > narrow else 1)
                for depth, (narrow, wide) in enumerate(pairwise([channels, *widths]))
            )
        )
        self.classifier = nn.Sequential(nn.Dropout(dropout), nn.Linear(widths[-1], num_classes))

    def forward(self, joints: torch.Tensor) -> torch.Tensor:
        return self.classifier(self.blocks(self.standardise(joints)).mean(dim=(1, 2)))


class Block(nn.Module):
    def __init__(self, in_channels: int, channels: int, graphs: torch.Tensor, stride: int) -> None:
        super().__init__()
        self.stride, self.branch = stride, channels // (len(DILATIONS) + 2)
        self.graphs = nn.Parameter(graphs + 0.02 * torch.randn_like(graphs))
        self.spatial = Dense(len(graphs) * in_channels, channels)
        self.shortcut = nn.Identity() if in_channels == channels else Dense(in_channels, channels)
        self.split = Dense(channels, channels)
        self.temporal = nn.ModuleList(nn.Linear(3 * self.branch, self.branch) for _ in DILATIONS)
        self.merge = nn.Sequential(Norm(channels), nn.ReLU(), Dense(channels, channels))

    def forward(self, nodes: torch.Tensor) -> torch.Tensor:
        gathered = self.graphs.transpose(0, 1).flatten(0, 1) @ nodes
        shortcut = self.shortcut(nodes)
        nodes = (self.spatial(gathered.reshape(*nodes.shape[:3], -1)) + shortcut).relu()
        split = self.split(nodes).relu()
        *dilated, pooled, plain = split.tensor_split([self.branch * (i + 1) for i in range(len(DILATIONS) + 1)], dim=3)
        branches = [
            layer(torch.cat(self._taps(part, dilation), dim=3))
            for layer, part, dilation in zip(self.temporal, dilated, DILATIONS, strict=True)
        ]
        before, now, after = self._taps(pooled, 1)
        branches += [before.maximum(now).maximum(after), plain[:, :: self.stride]]
        return (self.merge(torch.cat(branches, dim=3)) + shortcut[:, :: self.stride]).relu()

    def _taps(self, nodes: torch.Tensor, dilation: int) -> list[torch.Tensor]:
        """The three moments under a temporal kernel."""
        padded = functional.pad(nodes, (0, 0, 0, 0, dilation, dilation))
        return [padded[:, tap * dilation : tap * dilation + nodes.shape[1] : self.stride] for tap in range(3)]


class Norm(nn.BatchNorm1d):
    def forward(self, nodes: torch.Tensor) -> torch.Tensor:
        return super().forward(nodes.flatten(0, 2)).view(nodes.shape)


class Dense(nn.Sequential):
    def __init__(self, in_channels: int, channels: int) -> None:
        super().__init__(nn.Linear(in_channels, channels, bias=False), Norm(channels))
