"""Scores, each written as a function of per-group sums so that leaving a group out costs a subtraction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from actionbench.bench.results.predictions import probability_columns

CALIBRATION_BINS = 10
TOP_5_FROM_CLASSES = 10

# Sums with one row per group, and the function that scores any leading axes of such sums.
Statistic = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]


@dataclass(frozen=True)
class Outcomes:
    """Pooled predictions. A sample occurs once per repeat and seed."""

    table: pd.DataFrame
    classes: Sequence[str]

    @staticmethod
    def of(tables: Sequence[pd.DataFrame], classes: Sequence[str]) -> "Outcomes":
        return Outcomes(pd.concat(tables, ignore_index=True), classes)

    @cached_property
    def truth(self) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(self.table["label"])

    @cached_property
    def predicted(self) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(self.table["predicted"])

    @cached_property
    def correct(self) -> np.ndarray:
        return self.truth == self.predicted

    @cached_property
    def probabilities(self) -> np.ndarray | None:
        columns = probability_columns(self.classes)
        return self.table[columns].to_numpy(float) if columns[0] in self.table else None

    @cached_property
    def groups(self) -> tuple[np.ndarray, pd.Index]:
        """Each prediction's group number, and the groups' names in order."""
        return pd.factorize(self.table["group"], sort=True)

    @cached_property
    def group_sizes(self) -> np.ndarray:
        """Distinct samples per group: predicting a sample again is not more data."""
        return np.bincount(self.groups[0][~self.table["sample_id"].duplicated().to_numpy()])

    @cached_property
    def group_accuracy(self) -> np.ndarray:
        return self.by_group(self.correct)[:, 0] / self.by_group()[:, 0]

    def placements(self, label: int) -> np.ndarray:
        """The share of the other side that each sample's probability of the label is rightly ordered against."""
        assert self.probabilities is not None
        positive = self.truth == label
        level = np.unique(self.probabilities[:, label], return_inverse=True)[1]
        return np.where(positive, _share_below(level, ~positive), 1 - _share_below(level, positive))

    def roc(self, label: int) -> np.ndarray:
        """The shares of false and of true positives, as the threshold falls."""
        assert self.probabilities is not None
        level = np.unique(-self.probabilities[:, label], return_inverse=True)[1]
        sides = self.truth != label, self.truth == label
        return np.array([np.r_[0, np.bincount(level, side).cumsum()] / side.sum() for side in sides])

    def by_group(self, weights: np.ndarray | None = None, column: np.ndarray | int = 0, width: int = 1) -> np.ndarray:
        """Sum the weights into a (groups, width) table."""
        codes, names = self.groups
        return np.bincount(codes * width + column, weights, len(names) * width).reshape(-1, width).astype(float)

    def confusion(self) -> np.ndarray:
        count = len(self.classes)
        return np.bincount(self.truth * count + self.predicted, minlength=count**2).reshape(count, count)


def statistics(outcomes: Outcomes) -> dict[str, Statistic]:
    """Precision, recall and F1 are macro averages over the classes that occur as a label or a prediction."""
    count = len(outcomes.classes)
    counts = np.stack(
        [
            outcomes.by_group(outcomes.correct, outcomes.truth, count),
            outcomes.by_group(None, outcomes.truth, count),
            outcomes.by_group(None, outcomes.predicted, count),
        ],
        axis=-1,
    )
    found: dict[str, Statistic] = {
        "accuracy": mean_of(outcomes, outcomes.correct),
        "precision": (counts, lambda c: _macro(c[..., 0], c[..., 2], c.sum(axis=-1) > 0)),
        "recall": (counts, lambda c: _macro(c[..., 0], c[..., 1], c.sum(axis=-1) > 0)),
        "f1": (counts, lambda c: _macro(2 * c[..., 0], c[..., 1] + c[..., 2], c.sum(axis=-1) > 0)),
        "balanced_accuracy": (counts, lambda c: _macro(c[..., 0], c[..., 1], c[..., 1] > 0)),
    }
    if (probabilities := outcomes.probabilities) is not None:
        if count >= TOP_5_FROM_CLASSES:
            top = np.argsort(probabilities, axis=1, kind="stable")[:, -5:]
            found["top5"] = mean_of(outcomes, (top == outcomes.truth[:, None]).any(axis=1))
        if len(set(outcomes.truth)) > 1:
            found["roc_auc"] = roc_auc(outcomes)
        found["calibration_error"] = _calibration_error(outcomes, probabilities.max(axis=1))
    return found


def point_scores(outcomes: Outcomes) -> dict[str, float]:
    return {name: float(score(sums.sum(axis=0))) for name, (sums, score) in statistics(outcomes).items()}


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Zero where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)


def mean_of(outcomes: Outcomes, values: np.ndarray) -> Statistic:
    return np.hstack([outcomes.by_group(values), outcomes.by_group()]), lambda s: ratio(s[..., 0], s[..., 1])


def _macro(top: np.ndarray, bottom: np.ndarray, present: np.ndarray) -> np.ndarray:
    return ratio((ratio(top, bottom) * present).sum(axis=-1), present.sum(axis=-1))


def _calibration_error(outcomes: Outcomes, confidence: np.ndarray) -> Statistic:
    """The mean gap between confidence and accuracy, over equal-width bins of confidence."""
    bins = (confidence * CALIBRATION_BINS).astype(int).clip(0, CALIBRATION_BINS - 1)
    gaps = outcomes.by_group(outcomes.correct - confidence, bins, CALIBRATION_BINS)
    return np.hstack([gaps, outcomes.by_group()]), lambda s: ratio(np.abs(s[..., :-1]).sum(axis=-1), s[..., -1])


def roc_auc(outcomes: Outcomes) -> Statistic:
    """Macro one-against-rest AUC, from each sample's placement among the other side (DeLong et al. 1988)."""
    sums, areas = [], []
    for label in np.unique(outcomes.truth):
        positive, placement = outcomes.truth == label, outcomes.placements(label)
        sums.append(np.hstack([outcomes.by_group(w, positive.astype(int), 2) for w in (placement, None)]))
        areas.append(placement[positive].mean())
    area = np.array(areas)[:, None]

    def score(s: np.ndarray) -> np.ndarray:
        shifts = ratio(s[..., :2] - area * s[..., 2:], s[..., 2:])
        return (area[:, 0] + shifts.sum(axis=-1)).mean(axis=-1)

    return np.stack(sums, axis=1), score


def _share_below(level: np.ndarray, side: np.ndarray) -> np.ndarray:
    counts = np.bincount(level, side)
    return ((counts.cumsum() - counts / 2) / side.sum())[level]
