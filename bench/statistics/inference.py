"""Intervals and tests that treat the group, not the sample, as the unit."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import betaincinv, stdtrit

from actionbench.bench.tasks.outcomes import Outcomes

ALPHA = 0.05
FLIPS = 2**12


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def named(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


@dataclass(frozen=True)
class Difference:
    value: float
    error: float  # The standard error.
    degrees_of_freedom: float

    def margin(self, tail: float = ALPHA / 2) -> float:
        return float(stdtrit(self.degrees_of_freedom, 1 - tail)) * self.error if self.degrees_of_freedom else np.inf

    @property
    def interval(self) -> Estimate:
        return Estimate(self.value, max(-1, self.value - self.margin()), min(1, self.value + self.margin()))


def estimate(outcomes: Outcomes, name: str) -> Estimate:
    """A score with its 95% interval."""
    sums, score = outcomes.statistic(name)
    total = sums.sum(axis=0)
    return korn_graubard(float(score(total)), _jackknife(score(total - sums)), outcomes.group_sizes)


def korn_graubard(value: float, variance: float, sizes: np.ndarray) -> Estimate:
    """A Clopper-Pearson interval for as many independent samples as the groups amount to."""
    value, samples, degrees_of_freedom = min(max(value, 0.0), 1.0), sizes.sum(), _degrees_of_freedom(sizes)
    if not degrees_of_freedom:
        return Estimate(value, 0.0, 1.0)
    # A score of 0 or 1 shows no spread, and so cannot show that a group's samples are independent.
    spread = value * (1 - value)
    effective_size = min(samples, spread / max(variance, 1e-15)) if spread > 1e-12 else degrees_of_freedom + 1
    effective_size *= (stdtrit(samples - 1, 1 - ALPHA / 2) / stdtrit(degrees_of_freedom, 1 - ALPHA / 2)) ** 2
    hits, misses = value * effective_size, (1 - value) * effective_size
    low = betaincinv(hits, misses + 1, ALPHA / 2) if hits > 0 else 0
    high = betaincinv(hits + 1, misses, 1 - ALPHA / 2) if misses > 0 else 1
    return Estimate(value, min(float(low), value), max(float(high), value))


def paired_difference(outcomes: Outcomes, reference: Outcomes, measure: str) -> Difference:
    """The gain over `reference`, which was tested on the same groups."""
    (sums, score), (other, others_score) = outcomes.statistic(measure), reference.statistic(measure)
    value = score(sums.sum(axis=0)) - others_score(other.sum(axis=0))
    variance = _jackknife(score(sums.sum(axis=0) - sums) - others_score(other.sum(axis=0) - other))
    # Agreeing on every sample seen leaves room for about one that was not.
    floor = 1 / outcomes.group_sizes.sum() ** 2
    return Difference(float(value), float(np.sqrt(max(variance, floor))), _degrees_of_freedom(outcomes.group_sizes))


def pairwise_p_values(models: list[Outcomes], measure: str) -> np.ndarray:
    """Two-sided p-values for each pair's difference in the measure, corrected for the number of pairs.

    Equal models' differences are as likely to have either sign in any group. Each pair's statistic is set against
    the largest of all pairs' under such sign flips (Westfall and Young's max-T).
    """
    hits = np.stack([one.shares(measure) for one in models], axis=1)
    hits -= hits[:, :1].copy()
    hits = hits[hits.any(axis=1)]  # A group where all agree is the same under either sign.
    first, second = np.triu_indices(len(models), 1)
    gram = hits.T @ hits
    scale = np.sqrt((gram[first, first] + gram[second, second] - 2 * gram[first, second]).clip(1e-18))

    def strengths(signs: np.ndarray) -> np.ndarray:
        totals = signs @ hits
        return np.abs(totals[:, first] - totals[:, second]) / scale

    if 2 ** len(hits) <= FLIPS:
        blocks = iter([np.array(list(product((1, -1), repeat=len(hits)))).reshape(2 ** len(hits), -1)])
    else:
        rng = np.random.default_rng(0)
        blocks = (1 - 2 * rng.integers(2, size=(128, len(hits)), dtype=np.int8) for _ in range(FLIPS // 128))
    observed = strengths(np.ones((1, len(hits))))[0]
    largest = np.sort(np.concatenate([strengths(signs).max(axis=1, initial=0) for signs in blocks]))
    reached = len(largest) - np.searchsorted(largest, observed - 1e-6)
    sampled = 2 ** len(hits) > FLIPS  # A sample of flips also counts the observed one.
    values = np.ones((len(models), len(models)))
    values[first, second] = values[second, first] = (reached + sampled) / (len(largest) + sampled)
    return values


def _jackknife(left_out: np.ndarray) -> float:
    return float((len(left_out) - 1) * left_out.var())


def _degrees_of_freedom(sizes: np.ndarray) -> float:
    """Kish's effective number of groups, less one: a few large groups count for little more than themselves."""
    return max(1.0, float(sizes.sum() ** 2 / (sizes**2).sum()) - 1) if len(sizes) > 1 else 0.0
