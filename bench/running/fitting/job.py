"""Train and test one model on one fold, from scratch, and write its record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from actionbench.baselines.recognizer import Epoch, OnEpoch
from actionbench.baselines.training.recipe import TrainerConfig
from actionbench.bench.config.settings import Settings
from actionbench.bench.data.dataset import Dataset
from actionbench.bench.data.splits.folds import TRAIN, Folds, positions, with_validation
from actionbench.bench.data.splits.making import refits
from actionbench.bench.data.transfer import Transfer
from actionbench.bench.machine import clock, describe_machine
from actionbench.bench.models.model import Model
from actionbench.bench.models.predictor import SinglePredictor, describe_model
from actionbench.bench.models.trainer_config import trainer_config
from actionbench.bench.records.folder import ResultsFolder
from actionbench.bench.records.record import CURVE, PREDICTIONS, RECORD, VALIDATION, condition_file, read_condition
from actionbench.bench.records.schema import Condition, FitMetadata, Fold, RunSpec
from actionbench.bench.running.fitting.cost import latency_seconds, parameters_and_flops
from actionbench.bench.running.fitting.draws import Draws
from actionbench.bench.running.fitting.tuning import tune
from actionbench.bench.tasks.task import Outputs, Roles, Task, task_named
from actionbench.datamodules.files.digests import digest
from actionbench.datamodules.files.writing import as_csv, write_text

if TYPE_CHECKING:
    from actionbench.datamodules.module import ActionDataModule


@dataclass(frozen=True)
class Trained:
    data: ActionDataModule
    predictor: SinglePredictor
    curve: list[Epoch]

    def outputs(self, role: str) -> Outputs:
        return self.predictor.outputs(self.data.stored(role))


@dataclass(frozen=True)
class Job:
    """Its behaviour version covers how a fit is seeded, drawn, batched, tuned and refitted."""

    behaviour_version: ClassVar[int] = 1

    settings: Settings
    spec: RunSpec
    model: Model
    dataset: Dataset
    folds: Folds
    wanted: Sequence[Fold]
    planned_code: str
    conditions: Sequence[Condition]
    transfer: Transfer | None
    draws: Draws | None
    first_gpu: int = 0

    @property
    def results(self) -> ResultsFolder:
        return ResultsFolder(self.settings.results_dir)

    @property
    def task(self) -> Task:
        return task_named(self.spec.task)

    @property
    def trainer(self) -> TrainerConfig:
        return trainer_config(self.settings.trainer, self.first_gpu)

    def on_gpu(self, first: int) -> Job:
        """The same job, with its networks and frozen encoders on the GPUs from that one on."""
        return replace(self, first_gpu=first, model=self.model.on(trainer_config(self.settings.trainer, first)))

    @property
    def refits(self) -> bool:
        return bool(self.spec.config.get("protocol", {}).get("refit"))

    def is_done(self, fold: Fold) -> bool:
        return self.results.has(self.spec, fold) and not self.unscored(fold)

    def missing(self) -> list[Fold]:
        return [fold for fold in self.wanted if not self.is_done(fold)]

    def unscored(self, fold: Fold) -> list[Condition]:
        place = self.results.place(self.spec, fold)
        return [
            one
            for one in self.conditions
            if fold != "final" and not read_condition(condition_file(place, one), self.task)
        ]

    def roles(self, fold: Fold) -> Roles:
        if self.draws:
            return self.draws.roles(fold)
        if fold != "final":
            return self.folds.roles(fold)
        catalog = self.dataset.catalog
        return positions(with_validation(np.full(len(catalog), TRAIN), catalog.groups, catalog.labels, "final"))

    def datamodule(self, model: Model, roles: Roles, seed: int) -> ActionDataModule:
        batch_size = model.config.get("batch_size") or self.settings.trainer.batch_size
        data = self.task.datamodule(
            self.dataset, model.views, roles, batch_size, seed, self.settings.trainer.balance_classes
        )
        if not model.adapter.uses_labels:
            data.hide_labels()
        return data

    def fit(self, fold: Fold, on_epoch: OnEpoch) -> None:
        """The caller holds the record's lock."""
        scratch, started = self.results.scratch(self.spec, fold), clock()
        roles = self.roles(fold)
        tuned = self._tune(fold, roles, scratch) if self.settings.tune.trials else {}
        model, scratch = self.model.changed(tuned), scratch / digest(tuned)
        pooled = {**roles, "train": np.union1d(roles["train"], roles["val"]), "val": roles["val"][:0]}
        if fold == "final" and not model.adapter.needs_validation(self.trainer):
            roles = pooled
        validated = trained = self._train(model, roles, fold, scratch, on_epoch)
        if len(roles["val"]) and (fold == "final" or self.refits):
            trained = self._untrained(model, pooled, fold, scratch / "refit")
            trained.predictor.recognizer.refit(trained.data, scratch / "refit", validated.predictor.recognizer)
        seconds = clock() - started

        with self.results.publishing(self.spec, fold) as folder:
            trained.predictor.save(folder)
            if validated.curve:
                write_text(folder / CURVE, as_csv(pd.DataFrame(validated.curve).round(6)))
            if fold != "final":
                self._write_predictions(folder / PREDICTIONS, fold, trained, "test")
                self._write_predictions(folder / VALIDATION, fold, validated, "val")
                write_text(folder / RECORD, self._metadata(fold, trained, validated.curve, tuned, seconds).text())

    def _train(self, model: Model, roles: Roles, fold: Fold, scratch: Path, on_epoch: OnEpoch) -> Trained:
        fresh = self._untrained(model, roles, fold, scratch)
        return replace(fresh, curve=fresh.predictor.recognizer.fit(fresh.data, scratch, on_epoch) or [])

    def _untrained(self, model: Model, roles: Roles, fold: Fold, scratch: Path) -> Trained:
        # Nothing but these two numbers seeds a fit, so a fold run alone equals that fold run in sequence.
        seed = int(digest(self.settings.seed, fold)[:7], 16)
        data = self.datamodule(model, roles, seed)
        saved = describe_model(model, self.spec.task, data.classes, self.dataset)
        log_dir = self.results.root / "lightning" / self.spec.name(fold)
        recognizer = model.adapter.build(
            data.classes, trainer_config(self.settings.trainer, self.first_gpu, log_dir), seed
        )
        scratch.mkdir(exist_ok=True)
        return Trained(data, SinglePredictor(saved, model, recognizer), [])

    def _tune(self, fold: Fold, roles: Roles, scratch: Path) -> dict[str, Any]:
        unseen = {**roles, "test": roles["test"][:0]}

        def validate(changes: dict[str, Any], on_epoch: OnEpoch) -> float:
            trained = self._train(self.model.changed(changes), unseen, fold, scratch / digest(changes), on_epoch)
            return self.task.validation_loss(trained.outputs("val"), trained.data.targets("val"))

        search, trials = self.settings.model["search"], self.settings.tune.trials
        # Not named by the trial count, so that asking for more trials continues the study.
        name = self.spec.model_copy(update={"config": self.spec.config | {"tune": search}}).name(fold)
        with self.results.lock(name):
            study = self.results.root / "studies" / f"{name}.db"
            return tune(study, search, trials, digest(self.settings.seed, fold), len(roles["val"]), validate)

    def _write_predictions(self, file: Path, fold: int, trained: Trained, role: str) -> None:
        catalog, data = self.dataset.catalog, trained.data
        if samples := [catalog.samples[i] for i in data.roles[role]]:
            table = self.task.tabulate(samples, fold, trained.outputs(role), data.classes, catalog.classes)
            write_text(file, as_csv(table))

    def _prior(self, fold: int) -> str:
        """From what a fit on all the labels trains on, so that chance is the same beside any row."""
        roles = self.folds.roles(fold)
        is_pooled = self.refits if self.spec.per_class is None else refits(self.dataset, self.settings, self.folds)
        training = np.union1d(roles["train"], roles["val"]) if is_pooled else roles["train"]
        return self.task.prior([self.dataset.catalog.samples[i] for i in training])

    def _metadata(
        self, fold: int, trained: Trained, curve: list[Epoch], tuned: dict[str, Any], seconds: float
    ) -> FitMetadata:
        roles, predictor = trained.data.roles, trained.predictor
        parameters, flops = parameters_and_flops(predictor)
        return FitMetadata(
            spec=self.spec,
            fold=fold,
            tested=len(roles["test"]),
            prior=self._prior(fold),
            available=self.draws.available(fold) if self.draws else {},
            inputs=[list(view.input_shape) for view in predictor.views],
            parameters=parameters,
            epochs=len(curve) or None,
            tuned=tuned,
            flops=flops,
            train_seconds=round(seconds, 2),
            latency_seconds=round(latency_seconds(predictor), 6),
            environment=describe_machine() | predictor.recognizer.environment(),
            revisions=predictor.saved.revisions,
        )
