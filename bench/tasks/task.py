"""What a task owns: the targets, the file of predictions and the scores."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from actionbench.bench import tasks
from actionbench.datamodules.errors import InputError, suggest

if TYPE_CHECKING:
    from actionbench.baselines.recognizer import Inputs, Recognizer
    from actionbench.bench.config.settings import Settings
    from actionbench.bench.data.dataset import Dataset
    from actionbench.bench.data.info import SplitInfo
    from actionbench.bench.data.splits.folds import Folds
    from actionbench.bench.tasks.outcomes import Outcomes
    from actionbench.datamodules.base.reader import Durations, Reader
    from actionbench.datamodules.base.view import View
    from actionbench.datamodules.catalog import Sample, Source
    from actionbench.datamodules.module import ActionDataModule

SHORTEST_WINDOW = 0.05  # Seconds.
LABEL_ERRORS = ("sample_id", "label", "suggested_label", "score")

Roles = dict[str, np.ndarray]  # Positions in the catalog, for train, val and test.
Outputs = Any  # What a model gives for some samples, with one item per sample.


@dataclass(frozen=True)
class Score:
    title: str
    noun: str  # Inside a sentence.
    about: str = ""  # What it is, to follow its title and "is".
    is_percent: bool = True
    can_rank: bool = True  # False where lower is better.


@dataclass(frozen=True)
class Piece:
    """What a model sees of a new recording, and the stretch of time that its output stands for."""

    source: Source
    start: float
    end: float
    joins: bool = True  # Windows with the same label become one row, and single actions don't.


class Task(ABC):
    """A folder beside this file is a task, and its `task.py` holds a subclass as `TASK`."""

    behaviour_version: ClassVar[int] = 1
    scores: ClassVar[Mapping[str, Score]]  # By their columns in leaderboard.csv.
    headline: ClassVar[tuple[str, ...]]  # Those beside the rank.
    score_tables: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # The others, under the titles of their tables.
    outcomes_type: ClassVar[type[Outcomes]]

    @property
    def primary(self) -> str:
        """The score that progress, spreads and further test conditions are given in."""
        return next(iter(self.scores))

    def folds(self, dataset: Dataset, settings: Settings) -> tuple[Folds, SplitInfo]:
        """The dataset's folds, or an error if this task cannot be learnt from them."""
        from actionbench.bench.data.splits.making import make_folds  # Reading records needs no torch.

        return make_folds(dataset, settings)

    @abstractmethod
    def datamodule(
        self, dataset: Dataset, views: Sequence[View], roles: Roles, batch_size: int, seed: int, balance: bool
    ) -> ActionDataModule:
        """Batches of the views, with this task's targets."""

    @abstractmethod
    def predict(self, recognizer: Recognizer, batches: Iterable[Sequence[Inputs]]) -> Outputs:
        """Each batch comes in one or more variants, such as mirrored."""

    @abstractmethod
    def validation_loss(self, outputs: Outputs, targets: np.ndarray) -> float:
        """What tuning minimises."""

    @abstractmethod
    def tabulate(
        self, samples: Sequence[Sample], fold: int, outputs: Outputs, known: Sequence[str], classes: Sequence[str]
    ) -> pd.DataFrame:
        """The file of predictions, from a model that was trained on the `known` ones among the classes."""

    @abstractmethod
    def read(self, file: Path, samples: int | None = None) -> pd.DataFrame:
        """Raises OSError or ValueError unless the file of predictions is whole."""

    @abstractmethod
    def prior(self, training: Sequence[Sample]) -> str:
        """What `chance` needs to know of a fold's training side."""

    @abstractmethod
    def chance(self, predictions: pd.DataFrame, prior: str, classes: Sequence[str], measure: str) -> pd.DataFrame:
        """Predictions for the same samples that look at none of them."""

    def chance_levels(self) -> Mapping[str, float | None]:
        """Scores that chance has exactly, or with None does not have."""
        return {}

    def measure(self, classes: Sequence[str], available: Collection[str]) -> str:
        """The score that a table is ranked by, unless the user picks one."""
        return self.primary

    def outcomes(self, predictions: Sequence[pd.DataFrame], classes: Sequence[str]) -> Outcomes:
        return self.outcomes_type(pd.concat(predictions, ignore_index=True), classes)

    def essentials(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """The columns that the primary score needs, for pooling many files in little memory."""
        return predictions

    def label_errors(self, models: Sequence[Outcomes]) -> pd.DataFrame:
        """The samples on which these models agree against the label, likeliest first."""
        return pd.DataFrame(columns=LABEL_ERRORS)

    @abstractmethod
    def cut(self, whole: Source, reader: Reader, durations: Durations, window: float | None) -> list[Piece]:
        """The pieces of a new recording that a model is run on."""

    @abstractmethod
    def label(
        self, pieces: Iterable[Sequence[Piece]], outputs: Mapping[Source, Outputs], classes: Sequence[str]
    ) -> pd.DataFrame:
        """What `predict` returns, from each recording's pieces. One that could not be read has no output."""

    def fusion_weights(self, validation: Sequence[pd.DataFrame], known: Sequence[str]) -> list[float]:
        raise InputError("This task's models cannot be fused.")

    def fuse(self, outputs: Sequence[Outputs], weights: Sequence[float]) -> Outputs:
        raise InputError("This task's models cannot be fused.")

    def fuse_predictions(
        self, tables: Sequence[pd.DataFrame], weights: Sequence[float], known: Sequence[str], classes: Sequence[str]
    ) -> pd.DataFrame:
        raise InputError("This task's models cannot be fused.")

    def read_imported(self, file: Path, dataset: Dataset, folds: Folds, seed: int) -> dict[int, list[pd.DataFrame]]:
        """Each seed's predictions for each fold, from a user's table."""
        raise InputError("This task's predictions cannot be imported.")


def task_names() -> list[str]:
    return [module.name for module in iter_modules(tasks.__path__) if module.ispkg]


@cache
def task_named(name: str) -> Task:
    if name not in (known := task_names()):
        raise InputError(f"There is no task {name}. {suggest(name, known)}")
    return import_module(f"{tasks.__name__}.{name}.task").TASK
