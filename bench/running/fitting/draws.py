"""Draw the few labelled samples of each class that `protocol.per_class` allows a fit."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from actionbench.bench.config.settings import Settings
from actionbench.bench.data.splits.folds import TRAIN, VAL, Folds
from actionbench.bench.data.splits.protocols import add_validation
from actionbench.bench.records.schema import Fold
from actionbench.bench.tasks.task import Roles
from actionbench.datamodules.catalog import Catalog, Sample
from actionbench.datamodules.files.digests import digest


@dataclass(frozen=True)
class Draws:
    """A function of the seed and the fold, so all models get the same samples, and a larger draw holds a smaller."""

    catalog: Catalog
    folds: Folds
    per_class: int
    seed: int
    sides: tuple[int, ...]  # The roles that are drawn from.

    @classmethod
    def of(cls, catalog: Catalog, folds: Folds, settings: Settings) -> Self | None:
        if not (per_class := settings.protocol.per_class):
            return None
        sides = (TRAIN,) if _has_given_validation(catalog, folds, settings) else (TRAIN, VAL)
        return cls(catalog, folds, per_class, settings.seed, sides)

    def roles(self, fold: Fold) -> Roles:
        """Validation would take further labels, so there is none."""
        samples, nothing = self.catalog.samples, np.arange(0)
        by_class = defaultdict(list)
        for position in self._candidates(fold):
            by_class[samples[position].label].append(samples[position])
        drawn = {
            sample.id
            for label, members in by_class.items()
            for sample in _in_turns(members, digest(self.seed, fold, label))[: self.per_class]
        }
        trained = drawn.union(_copies(drawn, samples))
        return {
            "train": np.flatnonzero([sample.id in trained for sample in samples]),
            "val": nothing,
            "test": nothing if fold == "final" else self.folds.roles(fold)["test"],
        }

    def available(self, fold: Fold) -> dict[str, int]:
        """How many samples of each class there are to draw from."""
        counts = Counter(self.catalog.labels[position] for position in self._candidates(fold))
        return {label: counts[label] for label in self.catalog.classes}

    def _candidates(self, fold: Fold) -> np.ndarray:
        originals = np.array([not sample.is_copy for sample in self.catalog.samples])
        return np.flatnonzero(originals if fold == "final" else originals & np.isin(self.folds.table[fold], self.sides))


def _in_turns(samples: Sequence[Sample], salt: str) -> list[Sample]:
    """In random order, with one of every group before a second of any."""
    turns: Counter[str] = Counter()
    places = {}
    for sample in sorted(samples, key=lambda sample: digest(salt, sample.id)):
        turns[sample.group] += 1
        places[sample.id] = turns[sample.group], digest(salt, "group", sample.group)
    return sorted(samples, key=lambda sample: places[sample.id])


def _copies(drawn: Collection[str], samples: Sequence[Sample]) -> Iterator[str]:
    """The ready-made copies that bring no further label.

    A copy's original is of its group and class, and its id is the start of the copy's, as `7` is of `7_flipped`.
    Where none is named so, all that could be the original must have been drawn.
    """
    originals = defaultdict(set)
    for sample in samples:
        if not sample.is_copy:
            originals[sample.group, sample.label].add(sample.id)
    for copy in samples:
        if copy.is_copy and (possible := originals[copy.group, copy.label]):
            starts = (copy.id[: separator.start()] for separator in re.finditer(r"[\W_]", copy.id))
            named = [start for start in starts if start in possible]
            if all(original in drawn for original in named[-1:] or possible):
                yield copy.id


def _has_given_validation(catalog: Catalog, folds: Folds, settings: Settings) -> bool:
    """Whether the validation side is the dataset's or the user's, and not a part of the training side."""
    protocol = settings.protocol
    if not protocol.folds_file:
        return protocol.name == "official" and {"val", "test"} <= {sample.split for sample in catalog.samples}
    pooled = list(np.where(folds.table == VAL, TRAIN, folds.table))
    return not np.array_equal(add_validation(pooled, catalog.groups, catalog.labels, protocol.seed), folds.table)
