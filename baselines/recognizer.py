"""The contract between a model and the runner."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import torch

Inputs = Sequence[torch.Tensor]  # One batch per view.
Epoch = dict[str, float]
OnEpoch = Callable[[Epoch], None]
Vet = Callable[[Sequence[str]], None]  # Raises unless all the named classes may be built.


class Data(Protocol):
    """A LightningDataModule that also serves the roles `train` and `val` in order."""

    def inputs(self, role: str) -> Iterable[Inputs]: ...

    def examples(self, role: str) -> Iterable[tuple[Inputs, np.ndarray]]:
        """Each sample in all its fixed variants, such as mirrored, with its place in the role."""

    def limbs(self, role: str) -> list[tuple[str, ...]]:
        """Each sample's labels for its upper and lower limbs, if it has them."""

    def targets(self, role: str) -> np.ndarray: ...


class Recognizer(Protocol):
    def fit(self, data: Data, scratch: Path, on_epoch: OnEpoch) -> list[Epoch]:
        """Train, continuing from what an interrupted call left in `scratch`, and return the learning curve."""

    def predict_proba(self, batches: Iterable[Inputs]) -> np.ndarray:
        """One row per sample and one column per class."""

    def calibrate_like(self, other: Self) -> None:
        """Take over what `other` set on validation data that this one was trained on instead."""

    def save(self, folder: Path) -> None: ...

    def load(self, folder: Path, vet: Vet) -> None: ...

    def parameter_count(self) -> int | None: ...

    def flops(self) -> int | None:
        """Floating-point operations per sample, with a multiply-add as two."""

    def arithmetic(self) -> dict[str, str]:
        """The device, precision and memory layout that `fit` used."""
