"""Pool the predictions of several fits, and find which of them were trained apart."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from actionbench.bench.statistics.inference import Jackknife, Replicates
from actionbench.bench.tasks.outcomes import Outcomes
from actionbench.bench.tasks.task import Task

Fit = tuple[int, int]  # Its seed and its fold.


class Pool:
    """Every seed has every fold. With `is_averaged`, a score is the mean of the folds' scores."""

    def __init__(
        self, task: Task, classes: Sequence[str], fits: Sequence[tuple[Fit, pd.DataFrame]], is_averaged: bool = False
    ) -> None:
        self.outcomes = task.outcomes([predictions for _, predictions in fits], classes)
        seeds, folds = np.array([fit for fit, _ in fits]).T
        keys = folds if folds.any() else seeds
        self._keys = np.repeat(keys, [len(predictions) for _, predictions in fits])
        if folds.any():
            by_fold = {fold: predictions["sample_id"] for (_, fold), predictions in fits}
            is_repeated = pd.concat([samples.drop_duplicates() for samples in by_fold.values()]).duplicated().any()
            self.replicates = Replicates.REPEATS if is_repeated else Replicates.FOLDS
        else:
            self.replicates = Replicates.SEEDS if len(set(seeds)) > 1 else Replicates.NONE
        self._averaged = [
            task.outcomes([predictions for (_, fold), predictions in fits if fold == one], classes)
            for one in (np.unique(folds) if is_averaged else [])
        ]
        self._jackknives: dict[str, Jackknife] = {}

    def jackknife(self, name: str) -> Jackknife:
        if name not in self._jackknives:
            self._jackknives[name] = self._jackknife(name)
        return self._jackknives[name]

    def _jackknife(self, name: str) -> Jackknife:
        if self._averaged:
            return Jackknife.of_mean(self.outcomes, self._averaged, self.replicates, name)
        by_replicate = None if self.replicates is Replicates.NONE else self._by_replicate
        return Jackknife.of(self.outcomes, by_replicate, self.replicates, name)

    def jackknives_within(self, values: np.ndarray, name: str) -> list[Jackknife]:
        """One for the predictions that have each of the values, in their sorted order."""
        codes, found = pd.factorize(values, sort=True)

        def left_out(units: np.ndarray, are_groups: bool) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
            width = units.max() + 1
            cells = self.outcomes.regrouped(codes * width + units)
            (sums, score), owners = cells.statistic(name), np.asarray(cells.groups[1]) // width
            sizes = cells.group_sizes if are_groups else cells.by_group()[:, 0]
            for code in range(len(found)):
                total = sums[own := owners == code].sum(axis=0)
                yield float(score(total)), score(total - sums[own]), sizes[own]

        groups = left_out(self.outcomes.groups[0], are_groups=True)
        replicates = left_out(self._by_replicate.groups[0], are_groups=False)
        return [
            Jackknife(value, without_group, without_replicate, self.replicates, group_sizes, sizes)
            for (value, without_group, group_sizes), (_, without_replicate, sizes) in zip(
                groups, replicates, strict=True
            )
        ]

    @cached_property
    def _by_replicate(self) -> Outcomes:
        return self.outcomes.regrouped(self._keys)
