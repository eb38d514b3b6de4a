"""Joints for networks and estimators."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.sparse.csgraph import breadth_first_order

from actionbench.datamodules.base.sequences import Warped, fill_gaps, resample, rotations
from actionbench.datamodules.base.view import to_device_of
from actionbench.datamodules.skeleton.layout import Bones
from actionbench.datamodules.skeleton.poses import Poses, is_seen
from actionbench.datamodules.skeleton.reader import PoseView
from actionbench.datamodules.skeleton.repair import without_jumps

CHANNELS = ("position", "velocity", "acceleration", "bone")


@dataclass(frozen=True, kw_only=True)
class Joints(Warped, PoseView):
    """(channels, time, people x joints), centred on the first person and in units of their mean bone.

    A person who is absent is all zeros.

    Attributes:
        pairs: The joints to keep, where `wrist` stands for both. The others then change nothing. By default, all.
        repair: Treat joints that jump implausibly as missing.
        face_forward: Turn 3D poses about the vertical, so that all start facing one way.
        channels: Some of position, velocity, acceleration and bone. Each adds a channel per coordinate.
        turn: The most that training turns a pose about the vertical, in radians. Tilts are a third of it.
        stretch: The most that training scales each axis, as a share.
    """

    draws: ClassVar[int] = 6

    pairs: Sequence[str] | None = None
    repair: bool = False
    face_forward: bool = True
    channels: Sequence[str] = field(default=("position",), compare=False)
    turn: float = field(default=0.3, compare=False)
    stretch: float = field(default=0.15, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pairs is not None:
            object.__setattr__(self, "pairs", (self.pairs,) if isinstance(self.pairs, str) else tuple(self.pairs))
        if not self.kept or not self.channels or not set(self.channels) <= set(CHANNELS):
            raise ValueError(f"pairs names at least one joint, and channels are some of {', '.join(CHANNELS)}")

    @cached_property
    def kept(self) -> list[int]:
        return self.reader.layout.kept(self.pairs)

    @cached_property
    def bones(self) -> Bones:
        return self.reader.layout.links(self.kept)

    @property
    def facts(self) -> dict[str, Any]:
        firsts = range(0, self.reader.people * len(self.kept), len(self.kept))
        return {"bones": [(first + a, first + b) for first in firsts for a, b in self.bones]}

    def compute(self, poses: Poses) -> np.ndarray:
        joints = poses.joints[:, :, self.kept]
        stored = np.zeros((self.stored_frames, self.reader.people, *joints.shape[2:]), np.float32)
        if len(shown := np.flatnonzero(is_seen(joints).any(axis=0))):
            people = [self.whole(person) for person in joints[:, shown[0] : shown[-1] + 1] if is_seen(person).any()]
            moving = resample(np.stack(people, axis=1), self.stored_frames)
            moving = (moving - moving[:, 0].mean(axis=(0, 1))) / self._size(moving[:, 0])
            stored[:, : len(people)] = moving @ self._facing(moving[:, 0])
        return stored

    def vary(self, batch: torch.Tensor, draws: torch.Tensor) -> torch.Tensor:
        dimensions = batch.shape[-1]
        limits = torch.tensor([1 / 3, 1, 1 / 3] if dimensions == 3 else [0, 0, 1 / 3]) * self.turn
        matrices = (1 + self.stretch * draws[:, 3:, None]) * rotations(draws[:, :3] * limits)
        return (batch.flatten(1, 3) @ to_device_of(batch, matrices[:, :dimensions, :dimensions])).view(batch.shape)

    def mirror_image(self, batch: torch.Tensor) -> torch.Tensor | None:
        twins = self.reader.layout.mirrored[self.kept]
        if not set(twins) <= set(self.kept):
            return None
        image = batch[:, :, :, np.searchsorted(self.kept, twins)]
        return image * torch.tensor([-1, 1, 1], device=batch.device)[: batch.shape[-1]]

    def finish(self, batch: torch.Tensor) -> torch.Tensor:
        def change(values: torch.Tensor) -> torch.Tensor:
            return values.diff(dim=1, prepend=values[:, :1])

        ways = {
            "position": lambda: batch,
            "velocity": lambda: change(batch),
            "acceleration": lambda: change(change(batch)),
            "bone": lambda: batch - batch[:, :, :, self._parents],
        }
        return torch.cat([ways[name]() for name in self.channels], dim=4).flatten(2, 3).permute(0, 3, 1, 2)

    @cached_property
    def _parents(self) -> np.ndarray:
        touches = np.zeros((len(self.kept),) * 2)
        for bone in self.bones:
            touches[bone] = 1
        parents = breadth_first_order(touches, 0, directed=False)[1]
        return np.where(parents < 0, np.arange(len(parents)), parents)

    def whole(self, joints: np.ndarray) -> np.ndarray:
        """Gaps are bridged in time. A joint that is never seen sits at the centre of the others."""
        filled = fill_gaps(joints)
        if not (known := np.isfinite(filled[0, :, 0])).all():
            filled = np.where(known[:, None], filled, filled[:, known].mean(axis=1, keepdims=True))
        if self.repair:
            cleaned = fill_gaps(without_jumps(joints, self._size(filled)))
            filled = np.where(np.isnan(cleaned), filled, cleaned)
        return filled

    def _size(self, joints: np.ndarray) -> float:
        if not self.bones:
            return float(joints.std(axis=0).max()) or 1.0
        ends = joints[:, self._bone_ends]
        lengths = np.sort(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=2), axis=0)
        return float(lengths[len(lengths) // 2].mean()) or 1.0

    def _facing(self, joints: np.ndarray) -> np.ndarray:
        """The turn about the vertical that puts the trunk's sides along the first axis, as they are at the start."""
        if not self._trunk:
            return np.eye(joints.shape[-1], dtype=np.float32)
        left, right = joints[: len(joints) // 4, self._trunk].mean(axis=(0, 1))
        angle = np.arctan2(right[2] - left[2], right[0] - left[0])
        return np.array([[np.cos(angle), 0, -np.sin(angle)], [0, 1, 0], [np.sin(angle), 0, np.cos(angle)]], np.float32)

    @cached_property
    def _bone_ends(self) -> np.ndarray:
        return np.array(self.bones).T

    @cached_property
    def _trunk(self) -> list[list[int]]:
        layout = self.reader.layout
        pairs = [layout.pair(name) for name in ("shoulder", "hip") if self.face_forward and layout.dimensions == 3]
        return [[*map(self.kept.index, pair)] for pair in pairs if len(pair) == 2 and set(pair) <= set(self.kept)]
