"""Train and test one model on one fold, from scratch, and write its record."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from actionbench.baselines.recipe import Budget
from actionbench.baselines.recognizer import Epoch, OnEpoch, Recognizer
from actionbench.bench.config.datasets import Dataset
from actionbench.bench.config.models import Model
from actionbench.bench.config.readers import described
from actionbench.bench.config.settings import Settings
from actionbench.bench.deploy.predictor import Predictor
from actionbench.bench.results.folder import (
    CURVE,
    PREDICTIONS,
    RECORD,
    VALIDATION,
    ResultsFolder,
    condition_file,
    read_condition,
)
from actionbench.bench.results.models import SavedModel
from actionbench.bench.results.predictions import as_csv, tabulate, widen
from actionbench.bench.results.records import Condition, Entry, Fold, Record
from actionbench.bench.running.cost import latency_seconds
from actionbench.bench.running.machine import clock, describe_machine
from actionbench.bench.running.transfer import Transfer
from actionbench.bench.running.tuning import tune
from actionbench.bench.splits.folds import TRAIN, Folds, positions, with_validation
from actionbench.datamodules.digests import digest
from actionbench.datamodules.files import write_text

if TYPE_CHECKING:
    from actionbench.datamodules.module import ActionDataModule

Roles = dict[str, np.ndarray]


@dataclass(frozen=True)
class Trained:
    model: Model
    data: "ActionDataModule"
    recognizer: Recognizer
    curve: list[Epoch]

    @property
    def predictor(self) -> Predictor:
        return Predictor(self.model, self.recognizer, self.data.mirror)

    def probabilities(self, role: str) -> np.ndarray:
        return self.predictor.probabilities(self.data.stored(role))

    def save(self, folder: Path, dataset: Dataset) -> None:
        seconds = dataset.summary(self.model.views[0].modality)["seconds"]
        self.recognizer.save(folder)
        SavedModel(
            config=self.model.fitted_config,
            classes=self.data.classes,
            reading=described(dataset.readers, self.model.modalities),
            typical_seconds=round(float(np.median(seconds)), 3),
            longest_seconds=round(float(seconds.max()), 3),
            mirror=self.data.mirror,
            frozen_weights=self.model.frozen_weights,
            revisions=self.model.revisions,
        ).write(folder)


@dataclass(frozen=True)
class Job:
    settings: Settings
    entry: Entry
    model: Model
    dataset: Dataset
    folds: Folds
    wanted: Sequence[Fold]
    planned_source: str
    conditions: Sequence[Condition]
    transfer: Transfer | None
    first_gpu: int = 0

    @property
    def results(self) -> ResultsFolder:
        return ResultsFolder(self.settings.results_dir)

    @property
    def budget(self) -> Budget:
        return budget_of(self.settings, self.first_gpu)

    def on_gpu(self, first: int) -> "Job":
        """The same job, with its networks and frozen encoders on the GPUs from that one on."""
        return replace(self, first_gpu=first, model=self.model.on(budget_of(self.settings, first)))

    def is_done(self, fold: Fold) -> bool:
        return self.results.has(self.entry, fold) and not self.unscored(fold)

    def missing(self) -> list[Fold]:
        return [fold for fold in self.wanted if not self.is_done(fold)]

    def unscored(self, fold: Fold) -> list[Condition]:
        place = self.results.place(self.entry, fold)
        return [one for one in self.conditions if fold != "final" and not read_condition(condition_file(place, one))]

    def datamodule(self, model: Model, roles: Roles, seed: int) -> "ActionDataModule":
        batch_size = model.config.get("batch_size") or self.settings.trainer.batch_size
        return self.dataset.datamodule(model.views, roles, batch_size, seed, self.settings.trainer.balance_classes)

    def fit(self, fold: Fold, on_epoch: OnEpoch) -> None:
        """The caller holds the record's lock."""
        scratch, started = self.results.scratch(self.entry, fold), clock()
        if fold == "final":
            catalog = self.dataset.catalog
            roles = positions(with_validation(np.full(len(catalog), TRAIN), catalog.groups, catalog.labels, "final"))
        else:
            roles = self.folds.roles(fold)
        tuned = self._tune(fold, roles, scratch) if self.settings.tune.trials else {}
        model, scratch = self.model.changed(tuned), scratch / digest(tuned)
        pooled = {**roles, "train": np.union1d(roles["train"], roles["val"]), "val": roles["val"][:0]}
        # A final model needs validation data only to be calibrated.
        roles = pooled if fold == "final" and model.is_neural and not model.recipe.calibrate else roles
        validated = trained = self._train(model, roles, fold, scratch, on_epoch)
        if len(roles["val"]) and (fold == "final" or refits(self.settings, self.dataset)):
            trained = self._train(model, pooled, fold, scratch / "refit", lambda epoch: None)
            trained.recognizer.calibrate_like(validated.recognizer)
        seconds = clock() - started

        with self.results.publishing(self.entry, fold) as folder:
            trained.save(folder, self.dataset)
            if validated.curve:
                write_text(folder / CURVE, as_csv(pd.DataFrame(validated.curve).astype({"epoch": int}).round(6)))
            if fold != "final":
                self._write_predictions(folder / PREDICTIONS, fold, trained, "test")
                self._write_predictions(folder / VALIDATION, fold, validated, "val")
                write_text(folder / RECORD, self._record(fold, trained, tuned, seconds).text())

    def _train(self, model: Model, roles: Roles, fold: Fold, scratch: Path, on_epoch: OnEpoch) -> Trained:
        # Nothing but these two numbers seeds a fit, so a fold run alone equals that fold run in sequence.
        seed = int(digest(self.settings.seed, fold)[:7], 16)
        data = self.datamodule(model, roles, seed)
        recognizer = model.build(len(data.classes), self.budget, seed)
        scratch.mkdir(exist_ok=True)
        return Trained(model, data, recognizer, recognizer.fit(data, scratch, on_epoch))

    def _tune(self, fold: Fold, roles: Roles, scratch: Path) -> dict[str, Any]:
        unseen = {**roles, "test": roles["test"][:0]}

        def validate(changes: dict[str, Any], on_epoch: OnEpoch) -> tuple[np.ndarray, np.ndarray]:
            trained = self._train(self.model.changed(changes), unseen, fold, scratch / digest(changes), on_epoch)
            return trained.probabilities("val"), trained.data.targets("val")

        search, trials = self.settings.model["search"], self.settings.tune.trials
        # Not named by the trial count, so that asking for more trials continues the study.
        name = self.entry.model_copy(update={"config": self.entry.config | {"tune": search}}).name(fold)
        with self.results.lock(name):
            study = self.results.root / "studies" / f"{name}.db"
            return tune(study, search, trials, digest(self.settings.seed, fold), len(roles["val"]), validate)

    def _write_predictions(self, file: Path, fold: int, trained: Trained, role: str) -> None:
        catalog, data = self.dataset.catalog, trained.data
        if samples := [catalog.samples[i] for i in data.roles[role]]:
            probabilities = widen(trained.probabilities(role), data.classes, catalog.classes)
            write_text(file, as_csv(tabulate(samples, fold, catalog.classes, probabilities)))

    def _record(self, fold: int, trained: Trained, tuned: dict[str, Any], seconds: float) -> Record:
        catalog, data = self.dataset.catalog, trained.data
        return Record(
            entry=self.entry,
            fold=fold,
            tested=len(data.roles["test"]),
            majority=majority([catalog.labels[i] for i in data.roles["train"]]),
            inputs=[list(view.input_shape) for view in trained.model.views],
            parameters=trained.recognizer.parameter_count(),
            epochs=len(trained.curve) or None,
            tuned=tuned,
            flops=trained.recognizer.flops(),
            train_seconds=round(seconds, 2),
            latency_seconds=round(latency_seconds(trained.predictor), 6),
            environment=describe_machine() | trained.recognizer.arithmetic(),
            revisions=trained.model.revisions,
        )


def budget_of(settings: Settings, first_gpu: int = 0) -> Budget:
    trainer = settings.trainer.model_dump(exclude={"batch_size", "balance_classes", "strategy"})
    return Budget(**trainer, first_gpu=first_gpu)


def refits(settings: Settings, dataset: Dataset) -> bool:
    """A validation side that the dataset itself sets apart is never trained on."""
    has_own = settings.protocol.name == "official" and {"val", "test"} <= {s.split for s in dataset.catalog.samples}
    return settings.protocol.refit and not has_own


def majority(labels: Sequence[str]) -> str:
    return Counter(sorted(labels)).most_common(1)[0][0]
