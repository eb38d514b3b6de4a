"""What the graph networks share."""

from collections.abc import Sequence

import torch
from torch import nn

Bones = Sequence[tuple[int, int]]


def neighbours(bones: Bones, joints: int) -> torch.Tensor:
    """The adjacency with self-loops, divided by the root of both ends' degrees (Kipf and Welling 2017)."""
    linked = torch.eye(joints)
    for a, b in bones:
        linked[a, b] = linked[b, a] = 1
    scale = linked.sum(dim=1).rsqrt()
    return scale[:, None] * linked * scale


class JointNorm(nn.BatchNorm1d):
    """Standardises each channel of each joint, and gives (batch, time, joints, channels)."""

    def forward(self, joints: torch.Tensor) -> torch.Tensor:
        frames = joints.permute(0, 2, 3, 1)
        return super().forward(frames.flatten(2).flatten(0, 1)).reshape(frames.shape)
