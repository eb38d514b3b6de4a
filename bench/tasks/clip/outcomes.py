"""The scores of one label per sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from actionbench.bench.grids import Grid
from actionbench.bench.tasks.clip.predictions import probability_columns
from actionbench.bench.tasks.outcomes import Curve, Outcomes, Statistic, ratio

CALIBRATION_BINS = 10
TOP_5_FROM_CLASSES = 10

PERMUTATIONS = 999
CONFUSIONS = 10
# From each class's hits, labels and predictions. Classes that occur as neither do not count.
MACRO_AVERAGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "precision": lambda c: _macro(c[..., 0], c[..., 2], c.sum(axis=-1) > 0),
    "recall": lambda c: _macro(c[..., 0], c[..., 1], c.sum(axis=-1) > 0),
    "f1": lambda c: _macro(2 * c[..., 0], c[..., 1] + c[..., 2], c.sum(axis=-1) > 0),
    "balanced_accuracy": lambda c: _macro(c[..., 0], c[..., 1], c[..., 1] > 0),
}


@dataclass(frozen=True)
class ClipOutcomes(Outcomes):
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

    def placements(self, label: int) -> np.ndarray:
        """The share of the other side that each sample's probability of the label is rightly ordered against."""
        assert self.probabilities is not None
        positive = self.truth == label
        level = np.unique(self.probabilities[:, label], return_inverse=True)[1]
        return np.where(positive, _share_below(level, ~positive), 1 - _share_below(level, positive))

    @property
    def available(self) -> list[str]:
        names = ["accuracy", *MACRO_AVERAGES]
        if self.probabilities is not None:
            names += ["top5"] * (len(self.classes) >= TOP_5_FROM_CLASSES)
            names += ["roc_auc"] * (len(set(self.truth)) > 1) + ["calibration_error"]
        return names

    def statistic(self, name: str) -> Statistic:
        if name == "accuracy":
            return self.mean(self.correct)
        if name in MACRO_AVERAGES:
            return self._class_counts(), MACRO_AVERAGES[name]
        assert self.probabilities is not None
        if name == "top5":
            top = np.argsort(self.probabilities, axis=1, kind="stable")[:, -5:]
            return self.mean((top == self.truth[:, None]).any(axis=1))
        return _roc_auc(self) if name == "roc_auc" else _calibration_error(self, self.probabilities.max(axis=1))

    def permutation_p(self, name: str, within_groups: bool, is_crossed: bool) -> float | None:
        return _permutation_p(self, within_groups, is_crossed) if name == "roc_auc" and len(self.classes) == 2 else None

    def curve(self, name: str) -> Curve | None:
        if name != "roc_auc" or self.probabilities is None or len(self.classes) > 2:
            return None
        level = np.unique(-self.probabilities[:, 0], return_inverse=True)[1]
        points = [
            np.r_[0, np.bincount(level, side).cumsum()] / side.sum() for side in (self.truth > 0, self.truth == 0)
        ]
        caption = f"ROC curves for {self.classes[0]}, pooled over the test folds."
        return Curve("roc", caption, ("False positives", "True positives"), np.array(points), (0, 1))

    def breakdown(self) -> list[Grid]:
        return [_per_class(self.classes, confusion := self.confusion()), _confusions(self.classes, confusion)]

    def confusion(self) -> np.ndarray:
        count = len(self.classes)
        sample = pd.factorize(self.table["sample_id"])[0]
        weights = 1 / np.bincount(sample)[sample]
        return np.bincount(self.truth * count + self.predicted, weights, count**2).reshape(count, count).round(6)

    def sample_scores(self) -> pd.DataFrame:
        scored = self.table[["sample_id", "group", "label"]].assign(score=self.correct)
        return scored.groupby("sample_id").agg({"group": "first", "label": "first", "score": "mean"})

    def mistakes(self, count: int) -> list[Any]:
        if self.probabilities is None:
            return []
        table = self.table[["sample_id", "label", "predicted"]]
        wrong = table.assign(confidence=self.probabilities.max(axis=1))[~self.correct]
        surest = wrong.sort_values("confidence", ascending=False, kind="stable").drop_duplicates("sample_id")
        return list(surest.head(count).itertuples())

    def _class_counts(self) -> np.ndarray:
        parts = (self.correct, self.truth), (None, self.truth), (None, self.predicted)
        return np.stack([self.by_group(weights, column, len(self.classes)) for weights, column in parts], axis=-1)


def _macro(top: np.ndarray, bottom: np.ndarray, present: np.ndarray) -> np.ndarray:
    return ratio((ratio(top, bottom) * present).sum(axis=-1), present.sum(axis=-1))


def _calibration_error(outcomes: ClipOutcomes, confidence: np.ndarray) -> Statistic:
    """The mean gap between confidence and accuracy, over equal-width bins of confidence."""
    bins = (confidence * CALIBRATION_BINS).astype(int).clip(0, CALIBRATION_BINS - 1)
    gaps = outcomes.by_group(outcomes.correct - confidence, bins, CALIBRATION_BINS)
    return np.hstack([gaps, outcomes.by_group()]), lambda s: ratio(np.abs(s[..., :-1]).sum(axis=-1), s[..., -1])


def _roc_auc(outcomes: ClipOutcomes) -> Statistic:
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


def _permutation_p(outcomes: ClipOutcomes, within_groups: bool, is_crossed: bool) -> float:
    """How often shuffled labels give the held-out probabilities as high an AUC. Nothing is trained again.

    Labels are shuffled within each group that has both, and between the groups that have only one.
    With crossed folds, two samples that agree by chance each lift the other's score. That doubles the variance that
    shuffling alone shows, so the shuffled results are spread out to match.
    """
    assert outcomes.probabilities is not None
    sample, _ = pd.factorize(outcomes.table["sample_id"])
    first = np.unique(sample, return_index=True)[1]
    ranks = np.bincount(sample, pd.Series(outcomes.probabilities[:, 1]).rank()) / np.bincount(sample)
    order = np.argsort(group := outcomes.groups[0][first] * within_groups, kind="stable")
    ranks, positive, group = ranks[order], outcomes.truth[first][order] == 1, group[order]
    share = np.bincount(group, positive) / np.bincount(group)
    is_pure, rng = share % 1 == 0, np.random.default_rng(0)

    def shuffled(count: int) -> np.ndarray:
        swapped = np.tile(share, (count, 1))
        swapped[:, is_pure] = rng.permuted(swapped[:, is_pure], axis=1)
        within = positive[np.argsort(group + rng.random((count, len(group))))]
        return np.where(is_pure[group], swapped[:, group] == 1, within)

    def separation(labels: np.ndarray) -> np.ndarray:
        return labels @ ranks / labels.sum(axis=-1) - ~labels @ ranks / (~labels).sum(axis=-1)

    blocks = np.array_split(range(PERMUTATIONS), min(PERMUTATIONS, 1 + len(group) // 1000))
    null = np.concatenate([separation(shuffled(len(block))) for block in blocks])
    null = null.mean() + np.sqrt(1 + is_crossed) * (null - null.mean())
    return float((1 + np.sum(null >= separation(positive) - 1e-6)) / (1 + PERMUTATIONS))


def _per_class(classes: Sequence[str], confusion: np.ndarray) -> Grid:
    hits, support, guessed = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    scores = 100 * np.stack([ratio(hits, guessed), ratio(hits, support), ratio(2 * hits, support + guessed)], axis=1)
    rows = [
        [name, f"{n:,.0f}", *(f"{s:.1f}" for s in row)] for name, n, row in zip(classes, support, scores, strict=True)
    ]
    return Grid("Each class", ["Class", "Tested", "Precision", "Recall", "F1"], rows)


def _confusions(classes: Sequence[str], confusion: np.ndarray) -> Grid:
    errors = confusion - np.diag(confusion.diagonal())
    worst = (divmod(cell, len(classes)) for cell in np.argsort(-errors, axis=None, kind="stable")[:CONFUSIONS])
    rows = [[classes[i], classes[j], f"{round(errors[i, j], 1):,g}"] for i, j in worst if errors[i, j]]
    return Grid("Commonest confusions", ["Label", "Predicted", "Samples"], rows)
