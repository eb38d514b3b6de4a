"""Best-first search for features that follow the class and not each other (CFS, Hall 1999), as in Weka."""

import heapq
from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.stats import entropy, rankdata
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin

MOST_FEATURES = 1024


class BestFirst(SelectorMixin, BaseEstimator):
    """Forward search that ends after `patience` expansions without a better subset. It then adds each feature that
    follows the class more than it follows any chosen one, since that may be all that tells one class apart.

    Dependence is symmetrical uncertainty between equally full bins, where Weka bins by description length.

    Args:
        bins: How many bins each feature is cut into.
        patience: How many expansions in a row may find no better subset.
    """

    def __init__(self, bins: int = 8, patience: int = 5) -> None:
        self.bins, self.patience = bins, patience

    def fit(self, features: np.ndarray, targets: np.ndarray) -> Self:
        count = self.n_features_in_ = features.shape[1]
        if count > MOST_FEATURES:
            raise ValueError(f"Best-first selection takes up to {MOST_FEATURES:,} features, not {count:,}.")
        binned = (rankdata(features, "min", axis=0).astype(int) - 1) * self.bins // len(features)
        relevance = dependence(np.unique(targets, return_inverse=True)[1], binned)
        redundancy = np.stack([dependence(column, binned) for column in binned.T])
        np.fill_diagonal(redundancy, 1)

        best, best_merit, stale = (), -1.0, 0
        waiting: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
        seen = set()
        while waiting and stale < self.patience:
            subset, stale = heapq.heappop(waiting)[1], stale + 1
            for added, merit in enumerate(merits_with(subset, relevance, redundancy)):
                if added not in subset and (larger := tuple(sorted((*subset, added)))) not in seen:
                    seen.add(larger)
                    heapq.heappush(waiting, (-merit, larger))
                    if merit > best_merit + 1e-9:
                        best, best_merit, stale = larger, merit, 0  # type: ignore[assignment]
        self.support_ = np.isin(np.arange(count), best)
        for feature in np.argsort(-relevance):
            self.support_[feature] |= relevance[feature] > redundancy[feature, self.support_].max()
        return self

    def _get_support_mask(self) -> np.ndarray:
        return self.support_


def dependence(one: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The symmetrical uncertainty between one column of whole numbers and each of the others."""
    shape = others.shape[1], one.max() + 1, others.max() + 1
    cells = (np.arange(shape[0]) * shape[1] + one[:, None]) * shape[2] + others
    joint = np.bincount(cells.ravel(), minlength=int(np.prod(shape))).reshape(shape)
    apart = entropy(joint.sum(axis=1), axis=1) + entropy(joint.sum(axis=2), axis=1)
    return 2 * (apart - entropy(joint.reshape(shape[0], -1), axis=1)) / np.maximum(apart, 1e-12)


def merits_with(subset: Sequence[int], relevance: np.ndarray, redundancy: np.ndarray) -> np.ndarray:
    """The subset's merit with each feature added: summed relevance over the root of summed redundancy."""
    within = redundancy[list(subset)]
    overlap = within[:, list(subset)].sum() + 2 * within.sum(axis=0) + 1
    return (relevance[list(subset)].sum() + relevance) / np.sqrt(overlap)
