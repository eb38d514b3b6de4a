"""What a model eats: a label-free function of one sample."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch

from actionbench.datamodules.base.identity import Keyed

MOST_COPIES = 256  # Augmented ones of each sample.


@dataclass(frozen=True)
class Backbone:
    """A frozen network that a view runs. Views with equal names share its parameters."""

    name: str
    parameters: int
    flops: int  # For one sample.


@dataclass(frozen=True)
class View(Keyed, ABC):
    """`compute` runs once per sample and is cached. `prepare` and `augment` run on each batch."""

    modality: ClassVar[str]
    is_summary: ClassVar[bool] = False  # Small enough to be stored even when views are not.

    @abstractmethod
    def blank(self) -> Any:
        """A made-up recording that `compute` accepts."""

    @abstractmethod
    def compute(self, recording: Any) -> np.ndarray:
        """One sample's array. Its shape and type are the same for every sample."""

    def prepare(self, batch: torch.Tensor) -> torch.Tensor:
        """Turn stored arrays into a model's input for evaluation."""
        return batch.float()

    def augment(self, batch: torch.Tensor, generator: torch.Generator, mirror: bool) -> torch.Tensor:
        """Turn stored arrays into a model's input for training. All of a model's views get equal generators."""
        return self.prepare(batch)

    def variants(self, batch: torch.Tensor, mirror: bool) -> list[torch.Tensor]:
        """Fixed inputs whose predictions are averaged, and which an estimator trains on. Every second is mirrored."""
        return [self.prepare(batch)]

    @property
    def request(self) -> Hashable:
        """What it asks of the reader. Views with equal requests get the same recording."""
        return self.modality

    @property
    def needs(self) -> Collection[str]:
        """What the reader must offer, such as a "gyroscope". Without it, the view's model is skipped."""
        return ()

    @property
    def remark(self) -> str:
        """What a user should know about it on this dataset."""
        return ""

    @property
    def facts(self) -> dict[str, Any]:
        """What a network may ask for as an argument, such as a skeleton's `bones`."""
        return {}

    @property
    def weights(self) -> dict[str, str]:
        """The digest of any pretrained weights that `compute` uses, by their origin."""
        return {}

    def backbone(self) -> Backbone | None:
        """The frozen network that `compute` runs, which counts towards a model's cost."""
        return None

    @cached_property
    def example(self) -> np.ndarray:
        return self.compute(self.blank())

    @property
    def input_shape(self) -> tuple[int, ...]:
        return tuple(self.prepare(torch.tensor(self.example[None])).shape[1:])


@dataclass(frozen=True)
class Copies(View):
    """For arrays that cannot be augmented once computed. The first axis holds copies, every second one mirrored."""

    def finish(self, chosen: torch.Tensor) -> torch.Tensor:
        """From one copy per sample to a model's input."""
        return chosen

    def prepare(self, batch: torch.Tensor) -> torch.Tensor:
        return self.finish(batch[:, 0])

    def augment(self, batch: torch.Tensor, generator: torch.Generator, mirror: bool) -> torch.Tensor:
        allowed = batch[:, :: 1 if mirror else 2]
        drawn = torch.randint(allowed.shape[1], (len(batch),), generator=generator)
        return self.finish(allowed[torch.arange(len(batch)), drawn])

    def variants(self, batch: torch.Tensor, mirror: bool) -> list[torch.Tensor]:
        return [self.finish(copy) for copy in batch[:, :: 1 if mirror else 2].unbind(1)]


def to_device_of(batch: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    """The values on the batch's device, without waiting for a GPU to finish its step."""
    return values.to(batch.device, non_blocking=batch.is_cuda)


def joint_variants(views: Sequence[View], stored: Sequence[torch.Tensor], mirror: bool) -> list[list[torch.Tensor]]:
    """Each variant of a batch, as one input per view. A view with fewer variants repeats its own."""
    per_view = [view.variants(array, mirror) for view, array in zip(views, stored, strict=True)]
    return [[inputs[number % len(inputs)] for inputs in per_view] for number in range(max(map(len, per_view)))]
