"""Sort rows into tiers, and say what it would take to tell them apart."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, polygamma

from actionbench.bench.statistics.inference import ALPHA, Jackknife, Replicates, Uncertain, Variance

FEWEST_GROUPS = 10
MOST_POOLED_ROWS = 24
MOST_BORROWED = 12  # Degrees of freedom. More would hide one unstable row among stable ones.


class Contest:
    """Compares the rows of one table, given best first.

    Five folds give a pair's training variance four degrees of freedom, too few once ten rows are allowed for. So pairs
    borrow from each other, as far as their variances are alike (Smyth 2004).
    """

    def __init__(self, rows: Sequence[Jackknife]) -> None:
        self.rows = rows
        pooled = [rows[i] for i in np.unique(np.linspace(0, len(rows) - 1, MOST_POOLED_ROWS).astype(int))]
        pairs = [one.gain_over(other) for one, other in combinations(pooled, 2)]
        self.prior = _prior([pair for pair in pairs if pair.training.value > 0], len(pooled))

    def gain(self, row: Jackknife, other: Jackknife) -> Uncertain:
        pair = row.gain_over(other)
        measured, borrowed = pair.training, self.prior.degrees_of_freedom
        if not (borrowed and measured.degrees_of_freedom):
            return pair
        total = measured.degrees_of_freedom + borrowed
        expected = self.prior.value * pair.groups.value
        value = (measured.degrees_of_freedom * measured.value + borrowed * expected) / total
        return replace(pair, training=Variance(value, total))

    def tiers(self) -> list[int]:
        """Each row's tier, from 1. A tier reaches down to the last row that cannot be told from its leader.

        Rows are peeled off from the bottom, each time allowing for the number that are left (Newman and Keuls).
        """
        tiers: list[int] = []
        while (first := len(tiers)) < len(self.rows):
            last = len(self.rows) - 1
            while last > first and _exceeds_range(self.gain(self.rows[first], self.rows[last]), last - first + 1):
                last -= 1
            tiers += [len(set(tiers)) + 1] * (last - first + 1)
        return tiers

    def beats(self, reference: Jackknife) -> list[bool]:
        """Whether each row is better than a fixed reference, allowing for their number."""
        gains = [self.gain(row, reference) for row in self.rows]
        return [gain.value > gain.margin(ALPHA / 2 / len(gains)) for gain in gains]


def groups_needed(gaps: Sequence[Uncertain], groups: int, difference: float) -> int:
    """How many groups like these would show that difference between two rows, in four studies of five."""

    def with_many(gap: Uncertain) -> Uncertain:
        # Folds vary at least as much as their groups, whatever a few of them happen to show.
        least = gap.groups.value * (gap.replicates is Replicates.FOLDS)
        folds = Variance(max(least, gap.training.value), max(4, gap.training.degrees_of_freedom))
        return replace(gap, groups=replace(gap.groups, degrees_of_freedom=max(30, groups)), training=folds)

    needed = groups * (np.median([with_many(gap).detectable() for gap in gaps]) / difference) ** 2
    return int(float(f"{max(needed, FEWEST_GROUPS):.2g}"))


def is_training_noisier(gaps: Sequence[Uncertain]) -> bool:
    """Whether fits differ by more than testing explains, which more groups alone would not cure."""
    return bool(np.median([gap.training.value / gap.groups.value for gap in gaps]) > 3)


def _prior(pairs: Sequence[Uncertain], rows: int) -> Variance:
    """The usual ratio of a pair's training variance to its variance over groups, and how sure that is."""
    if rows < 3 or len(pairs) < 3:
        return Variance(0, 0)
    halves = np.array([pair.training.degrees_of_freedom for pair in pairs]) / 2
    logs = np.log([pair.training.value / pair.groups.value for pair in pairs]) - digamma(halves) + np.log(halves)
    excess = logs.var(ddof=1) - polygamma(1, halves).mean()
    half = min(MOST_BORROWED, 2 * halves.mean() * (rows - 2)) / 2
    if excess > polygamma(1, half):
        half = brentq(lambda x: polygamma(1, x) - excess, 1e-3, half)
    return Variance(float(np.exp(logs.mean())), 2 * half)


def _exceeds_range(gain: Uncertain, rows: int) -> bool:
    """Whether the best and the worst of that many equal rows would rarely lie so far apart."""
    if not gain.margin() < gain.value <= gain.margin(ALPHA / rows / (rows - 1)):
        return gain.value > gain.margin()
    from scipy.stats import studentized_range  # Slow to import and to compute, so the bounds above come first.

    ranges = ((gain.value * math.sqrt(2 / one.value), one.degrees_of_freedom) for one in gain.variances if one.value)
    return all(studentized_range.sf(width, rows, degrees_of_freedom) < ALPHA for width, degrees_of_freedom in ranges)
