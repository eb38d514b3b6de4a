"""One row of a leaderboard: the records of one config, and what they add up to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from actionbench.bench.results.folder import Result
from actionbench.bench.results.inference import (
    Estimate,
    Measure,
    accuracy,
    estimates,
    paired_difference,
    permutation_p_value,
)
from actionbench.bench.results.metrics import Outcomes, point_scores
from actionbench.bench.results.predictions import TEXT_COLUMNS
from actionbench.bench.results.records import Condition, Entry, Failure


@dataclass(eq=False)
class Row:
    """One config of one model, over its folds and seeds. Only seeds that have every fold are scored."""

    entry: Entry
    found: dict[tuple[int, int], Result] = field(default_factory=dict)  # By seed and fold.
    failures: list[Failure] = field(default_factory=list)
    variant: str = ""  # What tells it from the model's other rows.
    rank: int | None = None
    full: "Row | None" = None  # The same config without the ablation.
    measure: Measure = "accuracy"  # What its table is ranked by.

    @property
    def name(self) -> str:
        ablation = self.entry.ablation if self.entry.ablation != "none" else ""
        return " ".join(filter(None, [self.entry.model, ablation, self.variant and f"({self.variant})"]))

    @cached_property
    def folds_done(self) -> dict[int, int]:
        seeds = [seed for seed, _ in self.found]
        return {seed: seeds.count(seed) for seed in sorted({*seeds, *(f.entry.seed for f in self.failures)})}

    @cached_property
    def seeds(self) -> list[int]:
        return [seed for seed, done in self.folds_done.items() if done == self.entry.split.folds]

    @cached_property
    def results(self) -> list[Result]:
        return [result for (seed, _), result in sorted(self.found.items()) if seed in self.seeds]

    @property
    def is_chance(self) -> bool:
        return not self.entry.source

    @property
    def status(self) -> str:
        total = self.entry.split.folds
        gaps = [f"{done} of {total} folds with seed {seed}" for seed, done in self.folds_done.items() if done < total]
        causes = dict.fromkeys(failure.cause for failure in self.failures)
        notes = "; ".join([*gaps, *(f"failed: {cause}" for cause in causes)])
        return f"incomplete: {notes}" if gaps else "complete"

    @cached_property
    def outcomes(self) -> Outcomes:
        return self.pooled(self.results)

    @cached_property
    def scores(self) -> dict[str, Estimate]:
        found = estimates(self.outcomes) if self.seeds else {}
        if self.is_chance and "roc_auc" in found:
            del found["calibration_error"]
            found["roc_auc"] = Estimate(0.5, 0.5, 0.5)
        return found

    @cached_property
    def effect(self) -> Estimate | None:
        """An ablation's change in the measure."""
        if not (self.full and self.full.seeds and self.seeds):
            return None
        return paired_difference(self.outcomes, self.full.outcomes, self.measure).interval

    @property
    def score(self) -> Estimate:
        return self.scores[self.measure]

    @cached_property
    def permutation_p(self) -> float | None:
        is_tested = self.seeds and self.measure == "roc_auc" and not self.is_chance
        has_groups, is_crossed = self.entry.data.has_groups, self.entry.split.folds > 1
        return permutation_p_value(self.outcomes, has_groups, is_crossed) if is_tested else None

    def spread(self, over: str) -> float | None:
        """The standard deviation of accuracy over each `fold` or each `seed`."""
        parts = defaultdict(list)
        for result in self.results:
            parts[result.record.fold if over == "fold" else result.record.entry.seed].append(result.correct)
        accuracies = [np.concatenate(part).mean() for part in parts.values()]
        return float(np.std(accuracies, ddof=1)) if len(accuracies) > 1 else None

    def pooled(self, results: Sequence[Result]) -> Outcomes:
        return Outcomes.of([result.predictions for result in results], self.entry.data.classes)

    def mean(self, measure: str) -> float | None:
        """A measure of the records, averaged over folds."""
        values = [getattr(result.record, measure) for result in self.results]
        return None if not values or None in values else sum(values) / len(values)

    @cached_property
    def fold_scores(self) -> dict[tuple[int, int], dict[str, float]]:
        return {key: point_scores(self.pooled([result])) for key, result in sorted(self.found.items())}

    @cached_property
    def conditions(self) -> list[tuple[Condition, Estimate]]:
        """Accuracy under each further test condition that every fold was scored under."""
        scored = defaultdict(list)
        for result in self.results:
            for condition, predictions in result.conditions():
                scored[condition.key].append((condition, predictions[list(TEXT_COLUMNS)]))
        whole = [own for own in scored.values() if len(own) == len(self.results)]
        return [(own[0][0], accuracy(Outcomes.of([t for _, t in own], self.entry.data.classes))) for own in whole]

    @property
    def robustness(self) -> dict[tuple[str, int], Estimate]:
        return {(one.name, one.level): score for one, score in self.conditions if not one.target}
