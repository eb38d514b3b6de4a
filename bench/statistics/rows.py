"""One row of a leaderboard: the records of one config, and what they add up to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from actionbench.bench.records.record import Record
from actionbench.bench.records.schema import Condition, Failure, RunSpec
from actionbench.bench.statistics.inference import Estimate, Uncertain
from actionbench.bench.statistics.pooling import Fit, Pool
from actionbench.bench.tasks.outcomes import Outcomes
from actionbench.bench.tasks.task import Task, task_named


@dataclass(eq=False)
class Row:
    """One config of one model, over its folds and seeds. Only seeds that have every fold are scored."""

    spec: RunSpec
    found: dict[tuple[int, int], Record] = field(default_factory=dict)  # By seed and fold.
    failures: list[Failure] = field(default_factory=list)
    differences: str = ""  # What tells it from the model's other rows, besides its number of labels.
    title: str = ""  # The name that a user gave it.
    rank: int | None = None  # Its tier. Chance has none.
    beats_chance: bool | None = None
    full: Row | None = None  # The same config without the ablation.
    measure: str = ""  # The score that its table is ranked by.

    @property
    def task(self) -> Task:
        return task_named(self.spec.task)

    @property
    def model(self) -> str:
        """The model's name as it is shown. Ablations follow a renamed row."""
        return self.title or (self.full and self.full.title) or self.spec.model

    @property
    def name(self) -> str:
        return self.title or self._named(self.model, self.variant)

    @property
    def first_name(self) -> str:
        """Its name if nothing were renamed."""
        return self._named(self.spec.model, self.variant)

    @property
    def curve_name(self) -> str:
        """The name that it shares with the same config's rows at other numbers of labels."""
        return self._named(self.spec.model, self.differences)

    @property
    def variant(self) -> str:
        per_class = f"per_class={self.spec.per_class}" if self.spec.per_class else ""
        return ", ".join(filter(None, [self.differences, per_class]))

    def _named(self, model: str, variant: str) -> str:
        ablation = self.spec.ablation if self.spec.ablation != "none" else ""
        return " ".join(filter(None, [model, ablation, variant and f"({variant})"]))

    @cached_property
    def folds_done(self) -> dict[int, int]:
        seeds = [seed for seed, _ in self.found]
        return {seed: seeds.count(seed) for seed in sorted({*seeds, *(f.spec.seed for f in self.failures)})}

    @cached_property
    def seeds(self) -> list[int]:
        return [seed for seed, done in self.folds_done.items() if done == self.spec.split.folds]

    @cached_property
    def records(self) -> list[Record]:
        return [record for (seed, _), record in sorted(self.found.items()) if seed in self.seeds]

    @property
    def is_chance(self) -> bool:
        return not self.spec.source

    @property
    def status(self) -> str:
        total = self.spec.split.folds
        gaps = [f"{done} of {total} folds with seed {seed}" for seed, done in self.folds_done.items() if done < total]
        causes = dict.fromkeys(failure.cause for failure in self.failures)
        notes = "; ".join([*gaps, *(f"failed: {cause}" for cause in causes)])
        return f"incomplete: {notes}" if gaps else "complete"

    @cached_property
    def pool(self) -> Pool:
        return self._pool([(record.fit, record.predictions) for record in self.records])

    def _pool(self, fits: Sequence[tuple[Fit, pd.DataFrame]]) -> Pool:
        return Pool(self.task, self.spec.data.classes, fits, self.spec.split.is_averaged)

    @property
    def outcomes(self) -> Outcomes:
        return self.pool.outcomes

    @cached_property
    def scores(self) -> dict[str, Estimate]:
        found = {name: self.pool.jackknife(name).estimate for name in self.outcomes.available} if self.seeds else {}
        for name, level in self.task.chance_levels().items():
            if self.is_chance and name in found:
                del found[name]
                found |= {} if level is None else {name: Estimate(level, level, level)}
        return found

    def gain_over(self, other: Row, measure: str = "") -> Uncertain:
        """By default in the table's measure."""
        ours, theirs = (row.pool.jackknife(measure or self.measure) for row in (self, other))
        return ours.gain_over(theirs, same_folds=self.spec.split.digest == other.spec.split.digest)

    @property
    def primary(self) -> Estimate:
        return self.scores[self.task.primary]

    @cached_property
    def effect(self) -> Estimate | None:
        """An ablation's change in the measure."""
        if not (self.full and self.full.seeds and self.seeds):
            return None
        return self.gain_over(self.full).interval

    @property
    def score(self) -> Estimate:
        return self.scores[self.measure]

    @cached_property
    def permutation_p(self) -> float | None:
        if not self.seeds or self.is_chance:
            return None
        return self.outcomes.permutation_p(self.measure, self.spec.data.has_groups, self.spec.split.folds > 1)

    def spread(self, over: str) -> float | None:
        """The standard deviation of the primary score over each `fold` or each `seed`."""
        parts = defaultdict(list)
        for record in self.records:
            parts[record.metadata.fold if over == "fold" else record.spec.seed].append(record)
        scores = [self._primary_of(part) for part in parts.values()] if len(parts) > 1 else []
        return float(np.std(scores, ddof=1)) if scores else None

    def _primary_of(self, records: Sequence[Record]) -> float:
        folds = {record.metadata.fold for record in records}
        parts = [[record] for record in records] if self.spec.split.is_averaged and len(folds) > 1 else [records]
        return float(np.mean([self.pooled(part).score(self.task.primary) for part in parts]))

    def pooled(self, records: Sequence[Record]) -> Outcomes:
        if len(records) == 1:
            return records[0].outcomes
        return self.task.outcomes([record.predictions for record in records], self.spec.data.classes)

    def mean(self, measure: str) -> float | None:
        """A measure of the records, averaged over folds."""
        values = [getattr(record.metadata, measure) for record in self.records]
        return None if not values or None in values else sum(values) / len(values)

    @cached_property
    def available(self) -> np.ndarray:
        """With `per_class`, how many samples each fit had to draw from, in each class."""
        return np.array([list(record.metadata.available.values()) for record in self.records])

    @property
    def drawn(self) -> np.ndarray:
        return np.minimum(self.available, self.spec.per_class or 0)

    @cached_property
    def fold_scores(self) -> dict[tuple[int, int], dict[str, float]]:
        return {key: record.outcomes.scores() for key, record in sorted(self.found.items())}

    @cached_property
    def conditions(self) -> list[tuple[Condition, Estimate]]:
        """The primary score under each further test condition that every fold was scored under."""
        conditions, tables = {}, defaultdict(list)
        for record in self.records:
            for condition, predictions in record.conditions():
                conditions[condition.key] = condition
                tables[condition.key].append((record.fit, self.task.essentials(predictions)))
        return [
            (conditions[key], self._pool(fits).jackknife(self.task.primary).estimate)
            for key, fits in tables.items()
            if len(fits) == len(self.records)
        ]

    @property
    def robustness(self) -> dict[tuple[str, int], Estimate]:
        return {(one.name, one.level): score for one, score in self.conditions if not one.target}
