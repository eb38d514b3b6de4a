"""CTR-GCN (Chen et al. 2021): each channel of each sample refines the skeleton's graph in its own way.

Features stay (channels, batch, time, joints). A pointwise layer is then one matrix product, and so are all the
channels' graphs, with no transposing between them.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from actionbench.baselines.skeleton.graph import Bones, JointNorm

KERNEL, DILATIONS = 5, (1, 2)
BRANCHES = len(DILATIONS) + 2
REDUCTION, NARROWEST = 8, 8  # Of the features that relate two joints.


class CtrGcn(nn.Module):
    """One block per width. Time is halved wherever the width grows.

    Args:
        num_classes: How many scores it gives.
        input_shape: (channels, time, joints).
        bones: The pairs of joints that are linked, by index.
        widths: The channels of each block. The paper has four of 64, three of 128 and three of 256.
        dropout: The rate before the class layer.
    """

    def __init__(
        self,
        num_classes: int,
        input_shape: tuple[int, int, int],
        bones: Bones,
        widths: Sequence[int] = (32, 32, 64),
        dropout: float = 0.3,
    ) -> None:
        super().__init__()
        if not widths or min(widths) < BRANCHES:
            raise ValueError(f"widths lists one or more numbers of channels, each at least {BRANCHES}")
        channels, _, joints = input_shape
        graphs = partitions(bones, joints)
        self.standardise = JointNorm(channels * joints)
        self.blocks = nn.Sequential(
            *(
                Block(narrow, wide, graphs, stride=2 if depth and wide > narrow else 1)
                for depth, (narrow, wide) in enumerate(pairwise([channels, *widths]))
            )
        )
        self.classifier = nn.Sequential(nn.Dropout(dropout), nn.Linear(widths[-1], num_classes))

    def forward(self, joints: torch.Tensor) -> torch.Tensor:
        nodes = self.standardise(joints).permute(3, 0, 1, 2).contiguous()
        return self.classifier(self.blocks(nodes).mean(dim=(2, 3)).T)


def partitions(bones: Bones, joints: int) -> torch.Tensor:
    """(3, from, to): each joint itself, and the mean of its neighbours at either end of their bones."""
    linked = torch.zeros(joints, joints)
    for bone in bones:
        linked[bone] = 1
    return functional.normalize(torch.stack([torch.eye(joints), linked, linked.T]), p=1, dim=1)


class Block(nn.Module):
    def __init__(self, in_channels: int, channels: int, graphs: torch.Tensor, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.spatial = nn.Sequential(RefinedGraphs(in_channels, channels, graphs), Norm(channels))
        self.shortcut = nn.Identity() if in_channels == channels else Dense(in_channels, channels)
        self.temporal = MultiScale(channels, stride)

    def forward(self, nodes: torch.Tensor) -> torch.Tensor:
        shortcut = self.shortcut(nodes)
        nodes = (self.spatial(nodes) + shortcut).relu_()
        return (self.temporal(nodes) + shortcut[:, :, :: self.stride]).relu_()


class RefinedGraphs(nn.Module):
    """A graph convolution whose shared graphs get a term per channel, from how each two joints' features differ."""

    def __init__(self, in_channels: int, channels: int, graphs: torch.Tensor) -> None:
        super().__init__()
        hidden = max(NARROWEST, in_channels // REDUCTION)
        self.shared = nn.Parameter(graphs.clone())
        self.strength = nn.Parameter(torch.zeros(()))
        self.ends = Pointwise(in_channels, 2 * len(graphs) * hidden)
        self.refine = nn.Parameter(torch.randn(len(graphs), channels, hidden) / hidden**0.5)
        self.values = Pointwise(in_channels, len(graphs) * channels)

    def forward(self, nodes: torch.Tensor) -> torch.Tensor:
        count, channels, hidden = self.refine.shape
        source, target = self.ends(nodes.mean(dim=2)).unflatten(0, (2, count, hidden))
        relations = (source[..., None] - target[..., None, :]).tanh()
        # The shared graph is one more relation, of weight 1, which spares a pass over every channel's graph.
        shared = self.shared[:, None, None].expand_as(relations[:, :1]).to(relations.dtype)
        weights = functional.pad(self.strength * self.refine, (0, 1), value=1)
        graphs = (weights @ torch.cat([relations, shared], dim=1).flatten(2)).unflatten(2, relations.shape[2:])
        return (self.values(nodes).unflatten(0, (count, channels)) @ graphs).sum(dim=0)


class MultiScale(nn.Module):
    """Four branches over time: two dilated convolutions, a maximum, and the moment itself."""

    def __init__(self, channels: int, stride: int) -> None:
        super().__init__()
        self.stride, self.branch = stride, channels // BRANCHES
        self.split = Dense(channels, channels)
        self.dilated = nn.ModuleList(Pointwise(KERNEL * self.branch, self.branch) for _ in DILATIONS)
        self.norm = Norm(channels)

    def forward(self, nodes: torch.Tensor) -> torch.Tensor:
        sizes = [self.branch] * (BRANCHES - 1)
        *dilated, pooled, plain = self.split(nodes).split([*sizes, len(nodes) - sum(sizes)])
        branches = [
            layer(torch.cat(self._taps(part.relu(), KERNEL, dilation)))
            for layer, part, dilation in zip(self.dilated, dilated, DILATIONS, strict=True)
        ]
        branches += [
            functional.max_pool2d(pooled.relu(), (3, 1), (self.stride, 1), (1, 0)),
            plain[:, :, :: self.stride],
        ]
        return self.norm(torch.cat(branches))

    def _taps(self, nodes: torch.Tensor, kernel: int, dilation: int) -> list[torch.Tensor]:
        reach = kernel // 2 * dilation
        padded = functional.pad(nodes, (0, 0, reach, reach))
        return [padded[:, :, at : at + nodes.shape[2] : self.stride] for at in range(0, 2 * reach + 1, dilation)]


class Pointwise(nn.Linear):
    def __init__(self, in_channels: int, channels: int) -> None:
        super().__init__(in_channels, channels, bias=False)

    def forward(self, nodes: torch.Tensor) -> torch.Tensor:
        return (self.weight @ nodes.flatten(1)).unflatten(1, nodes.shape[1:])


class Norm(nn.BatchNorm1d):
    def forward(self, nodes: torch.Tensor) -> torch.Tensor:
        return super().forward(nodes.flatten(1)[None]).view(nodes.shape)


class Dense(nn.Sequential):
    def __init__(self, in_channels: int, channels: int) -> None:
        super().__init__(Pointwise(in_channels, channels), Norm(channels))
