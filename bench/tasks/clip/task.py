"""One label per sample: a model gives each class a probability."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from actionbench.baselines import fusion
from actionbench.bench.data.splits.folds import TRAIN, Folds
from actionbench.bench.tasks.clip import importing, pieces
from actionbench.bench.tasks.clip.label_errors import label_errors
from actionbench.bench.tasks.clip.outcomes import ClipOutcomes
from actionbench.bench.tasks.clip.predictions import (
    TEXT_COLUMNS,
    probabilities_in,
    probability_columns,
    read_predictions,
    tabulate,
    widen,
    with_probabilities,
)
from actionbench.bench.tasks.task import Roles, Score, Task
from actionbench.datamodules.errors import InputError

if TYPE_CHECKING:
    from actionbench.baselines.recognizer import Inputs, Recognizer
    from actionbench.bench.config.settings import Settings
    from actionbench.bench.data.dataset import Dataset
    from actionbench.bench.data.info import SplitInfo
    from actionbench.datamodules.base.view import View
    from actionbench.datamodules.catalog import Sample
    from actionbench.datamodules.module import ActionDataModule


class ClipTask(Task):
    scores: ClassVar = {
        "accuracy": Score("Accuracy", "accuracy", "the share of samples that get their label"),
        "precision": Score(
            "Precision", "precision", "the share of a class's predictions that are right, averaged over the classes"
        ),
        "recall": Score("Recall", "recall", "the share of a class's samples that are found, averaged over the classes"),
        "f1": Score("F1", "F1", "the harmonic mean of a class's precision and recall, averaged over the classes"),
        "balanced_accuracy": Score(
            "Balanced accuracy", "balanced accuracy", "the mean of each tested class's accuracy"
        ),
        "top5": Score("Top-5", "top-5 accuracy", "the share of samples whose label is among the five likeliest"),
        "roc_auc": Score(
            "ROC AUC",
            "AUC",
            "how often a sample of a class gets a higher probability of it than one of another",
            is_percent=False,
        ),
        "calibration_error": Score(
            "Calibration error",
            "calibration error",
            "the gap between confidence and accuracy, so lower is better",
            can_rank=False,
        ),
    }
    headline = ("accuracy", "precision", "recall", "f1")
    score_tables: ClassVar = {
        "More scores": ("balanced_accuracy", "precision", "recall", "f1"),
        "Probabilities": ("top5", "roc_auc", "calibration_error"),
    }
    outcomes_type = ClipOutcomes

    cut = staticmethod(pieces.cut)
    label = staticmethod(pieces.label)
    label_errors = staticmethod(label_errors)
    read = staticmethod(read_predictions)
    read_imported = staticmethod(importing.read_imported)

    def folds(self, dataset: Dataset, settings: Settings) -> tuple[Folds, SplitInfo]:
        catalog = dataset.catalog
        if len(catalog.classes) < 2:
            raise InputError(f"{dataset.settings.name} needs at least two classes, and has {catalog.classes}.")
        folds, split = super().folds(dataset, settings)
        labels = np.array(catalog.labels, dtype=object)
        for fold, roles in enumerate(folds.table):
            if len(set(labels[roles == TRAIN])) < 2:
                raise InputError(f"Fold {fold} has fewer than two classes to train on.")
        return folds, split

    def datamodule(
        self, dataset: Dataset, views: Sequence[View], roles: Roles, batch_size: int, seed: int, balance: bool
    ) -> ActionDataModule:
        from actionbench.datamodules.module import ActionDataModule  # Lightning is slow to import.

        data = dataset.catalog, views, dataset.readers, dataset.cache
        return ActionDataModule(*data, roles, batch_size, dataset.settings.mirror, seed, balance)

    def predict(self, recognizer: Recognizer, batches: Iterable[Sequence[Inputs]]) -> np.ndarray:
        """The mean over each sample's variants."""
        sample_of_row: list[int] = []

        def inputs() -> Iterator[Inputs]:
            for variants in batches:
                first = sample_of_row[-1] + 1 if sample_of_row else 0
                for variant in variants:
                    sample_of_row.extend(range(first, first + len(variant[0])))
                    yield variant

        rows = np.asarray(recognizer.predict_proba(inputs()))
        if len(rows) != len(sample_of_row) or rows.min() < 0 or np.abs(rows.sum(axis=-1) - 1).max() > 1e-3:
            raise ValueError("predict_proba must give each sample one row of probabilities that add up to 1.")
        sums = np.zeros((sample_of_row[-1] + 1, rows.shape[1]))
        np.add.at(sums, sample_of_row, rows)
        return sums / np.bincount(sample_of_row)[:, None]

    def validation_loss(self, outputs: np.ndarray, targets: np.ndarray) -> float:
        """The Brier score, which unlike accuracy rarely ties on a small set."""
        return float(((outputs - np.eye(outputs.shape[1])[targets]) ** 2).sum(axis=1).mean())

    def tabulate(
        self, samples: Sequence[Sample], fold: int, outputs: np.ndarray, known: Sequence[str], classes: Sequence[str]
    ) -> pd.DataFrame:
        return tabulate(samples, fold, classes, widen(outputs, known, classes))

    def prior(self, training: Sequence[Sample]) -> str:
        """The commonest label."""
        return Counter(sorted(sample.label for sample in training)).most_common(1)[0][0]

    def chance(self, predictions: pd.DataFrame, prior: str, classes: Sequence[str], measure: str) -> pd.DataFrame:
        guesses = predictions[["sample_id", "group", "fold", "label"]].assign(predicted=prior)
        if measure in ("roc_auc", "top5"):
            guesses[probability_columns(classes)] = 1 / len(classes)
        return guesses

    def chance_levels(self) -> Mapping[str, float | None]:
        return {"roc_auc": 0.5, "calibration_error": None}

    def measure(self, classes: Sequence[str], available: Collection[str]) -> str:
        """Two classes are ranked by ROC AUC, since accuracy rewards always naming the commoner one."""
        return "roc_auc" if len(classes) == 2 and "roc_auc" in available else "accuracy"

    def essentials(self, predictions: pd.DataFrame) -> pd.DataFrame:
        return predictions[[*TEXT_COLUMNS, "fold"]]

    def fusion_weights(self, validation: Sequence[pd.DataFrame], known: Sequence[str]) -> list[float]:
        targets = pd.Index(known).get_indexer(validation[0]["label"])
        return fusion.fit_weights([probabilities_in(table, known) for table in validation], targets)

    def fuse(self, outputs: Sequence[np.ndarray], weights: Sequence[float]) -> np.ndarray:
        return fusion.fused(outputs, weights)

    def fuse_predictions(
        self, tables: Sequence[pd.DataFrame], weights: Sequence[float], known: Sequence[str], classes: Sequence[str]
    ) -> pd.DataFrame:
        fused = self.fuse([probabilities_in(table, known) for table in tables], weights)
        return with_probabilities(tables[0], classes, widen(fused, known, classes))


TASK = ClipTask()
