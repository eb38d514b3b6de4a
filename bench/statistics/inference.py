"""Intervals that cover both which groups were tested and how the training happened to go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from actionbench.bench.tasks.outcomes import Outcomes

ALPHA, POWER = 0.05, 0.8


class Replicates(Enum):
    """The separately trained parts of a row, whose spread shows the variance of training.

    They are the seeds of a single split, the folds of one partition, or folds that test samples again.
    """

    NONE, SEEDS, FOLDS, REPEATS = range(4)


# Groups also train the models that test the others, which widens the variance beyond what testing alone shows.
INFLATION = {Replicates.NONE: 1, Replicates.SEEDS: 1.25, Replicates.FOLDS: 1.25, Replicates.REPEATS: 1.5}


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def named(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


@dataclass(frozen=True)
class Variance:
    value: float
    degrees_of_freedom: float

    @staticmethod
    def of(left_out: np.ndarray, sizes: np.ndarray, least: float = 0) -> Variance:
        """The jackknife's, from a score with each unit left out in turn."""
        # Kish's effective number of units: a few large ones count for little more than themselves.
        degrees_of_freedom = max(1.0, float(sizes.sum() ** 2 / (sizes**2).sum()) - 1) if len(sizes) > 1 else 0.0
        return Variance(max(least, float((len(left_out) - 1) * left_out.var())), degrees_of_freedom)

    def __add__(self, other: Variance) -> Variance:
        """With Satterthwaite's degrees of freedom."""
        if not (self.degrees_of_freedom and other.degrees_of_freedom and self.value and other.value):
            return max(self, other, key=lambda part: (part.value, part.degrees_of_freedom))
        total = self.value + other.value
        return Variance(total, total**2 / sum(part.value**2 / part.degrees_of_freedom for part in (self, other)))

    def margin(self, tail: float) -> float:
        if not self.degrees_of_freedom:
            return np.inf
        return float(stdtrit(self.degrees_of_freedom, 1 - tail) * np.sqrt(self.value))


@dataclass(frozen=True)
class Uncertain:
    """A score, or a difference of two, with its variance over groups and over replicates."""

    value: float
    groups: Variance
    training: Variance
    replicates: Replicates

    @property
    def variances(self) -> list[Variance]:
        """A claim must hold under each. Folds test different groups, so their variance has both parts in it."""
        overlap = (INFLATION[self.replicates] - 1) * self.groups.value
        groups, folds = (replace(part, value=part.value + overlap) for part in (self.groups, self.training))
        return [groups, folds] if self.replicates is Replicates.FOLDS else [groups + self.training]

    def margin(self, tail: float = ALPHA / 2) -> float:
        return max(variance.margin(tail) for variance in self.variances)

    def detectable(self, tail: float = ALPHA / 2) -> float:
        """The smallest true difference that would be significant four times in five."""
        return max(one.margin(tail) + float(ndtri(POWER) * np.sqrt(one.value)) for one in self.variances)

    @property
    def interval(self) -> Estimate:
        """For a difference."""
        return Estimate(self.value, max(-1, self.value - self.margin()), min(1, self.value + self.margin()))


@dataclass(frozen=True)
class Jackknife:
    """A score, and what it becomes without each group and without each replicate."""

    value: float
    without_group: np.ndarray
    without_replicate: np.ndarray
    replicates: Replicates
    group_sizes: np.ndarray
    replicate_sizes: np.ndarray

    @staticmethod
    def of(outcomes: Outcomes, by_replicate: Outcomes | None, replicates: Replicates, name: str) -> Jackknife:
        """`by_replicate` holds the same predictions, with each one's replicate as its group."""

        def left_out(grouped: Outcomes) -> tuple[float, np.ndarray]:
            sums, score = grouped.statistic(name)
            return float(score(total := sums.sum(axis=0))), score(total - sums)

        without, sizes = (left_out(by_replicate)[1], by_replicate.by_group()[:, 0]) if by_replicate else np.ones((2, 1))
        return Jackknife(*left_out(outcomes), without, replicates, outcomes.group_sizes, sizes)

    @staticmethod
    def of_mean(outcomes: Outcomes, parts: Sequence[Outcomes], replicates: Replicates, name: str) -> Jackknife:
        """For the mean of the parts' scores. Each is a replicate, and a group is left out of all of them at once."""
        groups = outcomes.groups[1]
        alone = [Jackknife.of(part, None, Replicates.NONE, name) for part in parts]
        values = np.array([one.value for one in alone])
        without_group = np.repeat(values[:, None], len(groups), axis=1)
        for scores, part, one in zip(without_group, parts, alone, strict=True):
            scores[groups.get_indexer(part.groups[1])] = one.without_group
        without_part = (values.sum() - values) / (len(parts) - 1)
        sizes = outcomes.group_sizes, np.ones(len(parts))
        return Jackknife(float(values.mean()), without_group.mean(axis=0), without_part, replicates, *sizes)

    @property
    def estimate(self) -> Estimate:
        """A Clopper-Pearson interval for as many independent samples as give this margin (Korn and Graubard 1998)."""
        value, samples = min(max(self.value, 0.0), 1.0), self.group_sizes.sum()
        score = Uncertain(value, self._over_groups(self.without_group), self._over_replicates, self.replicates)
        if not score.groups.degrees_of_freedom:
            return Estimate(value, 0.0, 1.0)
        quantile, spread = stdtrit(samples - 1, 1 - ALPHA / 2), value * (1 - value)
        size = samples * (quantile / stdtrit(score.groups.degrees_of_freedom, 1 - ALPHA / 2)) ** 2
        if spread > 1e-12:
            size = min(size, spread * (quantile / score.margin()) ** 2)
        hits, misses = value * size, (1 - value) * size
        low = betaincinv(hits, misses + 1, ALPHA / 2) if hits > 0 else 0
        high = betaincinv(hits + 1, misses, 1 - ALPHA / 2) if misses > 0 else 1
        return Estimate(value, min(float(low), value), max(float(high), value))

    def gain_over(self, other: Jackknife, same_folds: bool = True) -> Uncertain:
        """Both were tested on the same groups. Seeds do not pair up, since each row's training uses them in its way."""
        replicates = max(self.replicates, other.replicates, key=lambda kind: kind.value)
        if same_folds and replicates is not Replicates.SEEDS:
            training = Variance.of(self.without_replicate - other.without_replicate, self.replicate_sizes)
        else:
            training = self._over_replicates + other._over_replicates
        groups = self._over_groups(self.without_group - other.without_group)
        return Uncertain(self.value - other.value, groups, training, replicates)

    def _over_groups(self, left_out: np.ndarray) -> Variance:
        # Agreeing on every sample seen leaves room for about one that was not.
        return Variance.of(left_out, self.group_sizes, least=1 / self.group_sizes.sum() ** 2)

    @property
    def _over_replicates(self) -> Variance:
        return Variance.of(self.without_replicate, self.replicate_sizes)
