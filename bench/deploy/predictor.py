"""From a batch of stored views to class probabilities, in the same way for a record, a condition and a new file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch

from actionbench.baselines.fusion import fused
from actionbench.baselines.recognizer import Inputs, Recognizer
from actionbench.bench.config.models import Model
from actionbench.datamodules.view import View, joint_variants

Stored = Sequence[torch.Tensor]  # One batch per view, as the cache holds it.


@dataclass(frozen=True)
class Predictor:
    model: Model
    recognizer: Recognizer
    mirror: bool

    @property
    def views(self) -> list[View]:
        return self.model.views

    def probabilities(self, batches: Iterable[Stored]) -> np.ndarray:
        """Averaged over the views' variants."""
        sample_of_row: list[int] = []

        def inputs() -> Iterator[Inputs]:
            for stored in batches:
                first = sample_of_row[-1] + 1 if sample_of_row else 0
                for variant in joint_variants(self.views, stored, self.mirror)[: None if self.model.multi_view else 1]:
                    sample_of_row.extend(range(first, first + len(stored[0])))
                    yield variant

        rows = self.recognizer.predict_proba(inputs())
        sums = np.zeros((sample_of_row[-1] + 1, rows.shape[1]))
        np.add.at(sums, sample_of_row, rows)
        return sums / np.bincount(sample_of_row)[:, None]


@dataclass(frozen=True)
class FusedPredictor:
    members: Sequence["Predictor | FusedPredictor"]
    weights: Sequence[float]

    @property
    def views(self) -> list[View]:
        return [view for member in self.members for view in member.views]

    def probabilities(self, batches: Iterable[Stored]) -> np.ndarray:
        def fuse(stored: Iterator[torch.Tensor]) -> np.ndarray:
            own = [member.probabilities([list(islice(stored, len(member.views)))]) for member in self.members]
            return fused(own, self.weights)

        return np.vstack([fuse(iter(stored)) for stored in batches])
