"""The contract between a model and the runner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import ClassVar, Protocol, Self

import numpy as np
import torch

Inputs = Sequence[torch.Tensor]  # One batch per view.
Epoch = dict[str, float]  # One row of a learning curve. Its `epoch` counts from 1.
OnEpoch = Callable[[Epoch], None]


class Data(Protocol):
    """A LightningDataModule that also serves the roles `train` and `val` in order."""

    def inputs(self, role: str) -> Iterable[Inputs]:
        """The role's samples in batches, as they are in testing."""

    def examples(self, role: str) -> Iterable[tuple[Inputs, np.ndarray]]:
        """Each sample in all its fixed variants, such as mirrored, with its place in the role."""

    def limbs(self, role: str) -> list[tuple[str, ...]]:
        """Each sample's labels for its upper and lower limbs, if it has them."""

    def targets(self, role: str) -> np.ndarray:
        """Each sample's class, as its index among the class names."""


class Recognizer(ABC):
    """Fits, predicts, saves and loads. A new one is built for every fit, and for loading.

    A subclass is given those of these that its `__init__` asks for: `classes` (the names, in the order of the
    targets), `num_classes`, `input_shape`, `input_shapes`, `seed`, `device` and `max_epochs`.

    One that sets `uses_labels = False` is given every class of the dataset, and samples whose targets are all -1.
    It runs once, whatever `protocol.per_class` is.
    """

    behaviour_version: ClassVar[int] = 1
    uses_labels: ClassVar[bool] = True

    @abstractmethod
    def fit(self, data: Data, scratch: Path, on_epoch: OnEpoch) -> list[Epoch] | None:
        """Train, and return the learning curve if there is one.

        Args:
            data: The fold's samples. The role `val` may be empty.
            scratch: A folder that keeps what an interrupted call left in it.
            on_epoch: Shows a row of the curve on the progress bar and the logger.
        """

    @abstractmethod
    def predict_proba(self, batches: Iterable[Inputs]) -> np.ndarray:
        """One row per sample of all the batches, and one column per class."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write what `fit` learnt into the folder."""

    @abstractmethod
    def load(self, folder: Path) -> None:
        """Read what `save` wrote."""

    def refit(self, data: Data, scratch: Path, validated: Self) -> None:
        """Train on the validation samples too, taking over what `validated` chose on them."""
        self.fit(data, scratch, lambda epoch: None)

    def stored_types(self, folder: Path) -> list[str]:
        """The classes that `load` would build from the folder, which must be trusted first."""
        return []

    def parameter_count(self) -> int | None:
        return None

    def flops(self) -> int | None:
        """Floating-point operations per sample, with a multiply-add as two."""
        return None

    def environment(self) -> dict[str, str]:
        """The device, and any precision and memory layout, that `fit` used."""
        return {"device": "cpu"}
