"""One classifier per limb, whose answers combine into one action: dribble and run make a running dribble."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from actionbench.baselines.classical import ClassicalRecognizer
from actionbench.baselines.recognizer import Data, Epoch, Inputs, OnEpoch, Recognizer

FILE = "combinations.json"
LIMBS = ("upper", "lower")
# Keeps two sure answers that no training sample combined from ruling every class out.
DOUBT = 1e-3


class LimbRecognizer(Recognizer):
    """The first view is the upper limb's and the second the lower's. Each learns its own labels.

    A class gets the product of the limbs' probabilities, summed over the pairs that made it in training.
    """

    def __init__(self, limbs: Sequence[ClassicalRecognizer], num_classes: int) -> None:
        if len(limbs) != len(LIMBS):
            raise ValueError("by_limb needs two views: the upper limb's, then the lower's.")
        self.limbs, self.num_classes = limbs, num_classes
        self.combinations: list[list[int]] = []  # Upper, lower and the class, as numbers.

    def check(self) -> None:
        self.limbs[0].check()

    def fit(self, data: Data, scratch: Path, on_epoch: OnEpoch) -> list[Epoch]:
        by_limb = [_LimbData(data, limb) for limb in range(len(LIMBS))]
        for recognizer, limb in zip(self.limbs, by_limb, strict=True):
            recognizer.num_classes = len(limb.labels)
            if recognizer.num_classes > 1:
                recognizer.fit(limb, scratch, on_epoch)
        seen = Counter(zip(*(one.targets("train").tolist() for one in (*by_limb, data)), strict=True))
        commonest = {(upper, lower): label for (upper, lower, label), _ in reversed(seen.most_common())}
        self.combinations = [[*pair, label] for pair, label in sorted(commonest.items())]
        return []

    def predict_proba(self, batches: Iterable[Inputs]) -> np.ndarray:
        both = list(batches)
        count = sum(len(batch[0]) for batch in both)
        upper, lower = (
            limb.predict_proba([batch[i]] for batch in both) + DOUBT if limb.num_classes > 1 else np.ones((count, 1))
            for i, limb in enumerate(self.limbs)
        )
        probabilities = np.zeros((count, self.num_classes))
        for above, below, label in self.combinations:
            probabilities[:, label] += upper[:, above] * lower[:, below]
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def refit(self, data: Data, scratch: Path, validated: Self) -> None:
        super().refit(data, scratch, validated)
        for limb, earlier in zip(self.limbs, validated.limbs, strict=True):
            limb.temperature = earlier.temperature

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(self.combinations))
        for name, limb in zip(LIMBS, self.limbs, strict=True):
            (folder / name).mkdir()
            limb.save(folder / name)

    def stored_types(self, folder: Path) -> list[str]:
        return [kind for name, limb in zip(LIMBS, self.limbs, strict=True) for kind in limb.stored_types(folder / name)]

    def load(self, folder: Path) -> None:
        self.combinations = json.loads((folder / FILE).read_bytes())
        for i, (name, limb) in enumerate(zip(LIMBS, self.limbs, strict=True)):
            limb.num_classes = 1 + max(combination[i] for combination in self.combinations)
            limb.load(folder / name)


@dataclass(frozen=True)
class _LimbData:
    data: Data
    limb: int

    @property
    def labels(self) -> list[str]:
        return sorted({both[self.limb] for both in self.limbs("train")})

    def inputs(self, role: str) -> Iterator[Inputs]:
        return ([batch[self.limb]] for batch in self.data.inputs(role))

    def examples(self, role: str) -> Iterator[tuple[Inputs, np.ndarray]]:
        return (([batch[self.limb]], places) for batch, places in self.data.examples(role))

    def limbs(self, role: str) -> list[tuple[str, ...]]:
        return self.data.limbs(role)

    def targets(self, role: str) -> np.ndarray:
        number = {label: i for i, label in enumerate(self.labels)}
        return np.array([number.get(both[self.limb], -1) for both in self.limbs(role)], int)
