"""What statistics and the report need of any task's predictions."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from actionbench.bench.grids import Grid

# Sums with one row per group, and the function that scores any leading axes of such sums.
# Leaving a group out then costs a subtraction.
Statistic = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]


@dataclass(frozen=True)
class Curve:
    """A trade-off between two shares, such as a ROC curve."""

    name: str
    caption: str
    axes: tuple[str, str]
    points: np.ndarray  # (2, count)
    chance: tuple[float, float]  # The heights at which chance's straight line starts and ends.


@dataclass(frozen=True)
class Outcomes(ABC):
    """Pooled predictions, with the columns `sample_id` and `group`. A sample occurs once per repeat and seed."""

    table: pd.DataFrame
    classes: Sequence[str]

    @property
    @abstractmethod
    def available(self) -> list[str]:
        """Those of the task's scores that these predictions allow."""

    @abstractmethod
    def statistic(self, name: str) -> Statistic: ...

    def permutation_p(self, name: str, within_groups: bool, is_crossed: bool) -> float | None:
        """How often shuffled labels score as well, for a score whose chance level needs that test."""
        return None

    def curve(self, name: str) -> Curve | None:
        """The curve that a score is the area under."""
        return None

    def breakdown(self) -> list[Grid]:
        """Tables that show where a model is right and wrong."""
        return []

    def confusion(self) -> np.ndarray | None:
        """How often each class, by row, was taken for each other. A sample counts once, however often it was tested."""
        return None

    def sample_scores(self) -> pd.DataFrame | None:
        """By `sample_id` in order: each one's `group`, `label`, and `score` from 0 to 1."""
        return None

    def mistakes(self, count: int) -> list[Any]:
        """The most confident ones, each with `sample_id`, `label`, `predicted` and `confidence`."""
        return []

    def regrouped(self, keys: np.ndarray) -> Self:
        """The same predictions, with these in place of their groups."""
        regrouped = copy.copy(self)  # It shares what has been worked out for each prediction.
        vars(regrouped).update(groups=pd.factorize(keys, sort=True))
        vars(regrouped).pop("group_sizes", None)
        return regrouped

    def score(self, name: str) -> float:
        sums, score = self.statistic(name)
        return float(score(sums.sum(axis=0)))

    def scores(self) -> dict[str, float]:
        return {name: self.score(name) for name in self.available}

    @cached_property
    def groups(self) -> tuple[np.ndarray, pd.Index]:
        """Each prediction's group number, and the groups' names in order."""
        return pd.factorize(self.table["group"], sort=True)

    @cached_property
    def group_sizes(self) -> np.ndarray:
        """Distinct samples per group: predicting a sample again is not more data."""
        return np.bincount(self.groups[0][self._is_first])

    @cached_property
    def _is_first(self) -> np.ndarray:
        return ~self.table["sample_id"].duplicated().to_numpy()

    def by_group(self, weights: np.ndarray | None = None, column: np.ndarray | int = 0, width: int = 1) -> np.ndarray:
        """Sum the weights into a (groups, width) table."""
        codes, names = self.groups
        return np.bincount(codes * width + column, weights, len(names) * width).reshape(-1, width).astype(float)

    def mean(self, values: np.ndarray) -> Statistic:
        return np.hstack([self.by_group(values), self.by_group()]), lambda sums: ratio(sums[..., 0], sums[..., 1])


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Zero where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)
