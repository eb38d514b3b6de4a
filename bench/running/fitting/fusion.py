"""Fuse models that ran on the same folds, from their records alone."""

import shlex
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from actionbench.baselines import fusion
from actionbench.bench.models.saved import SavedModel, member_folder
from actionbench.bench.records.folder import ResultsFolder
from actionbench.bench.records.record import (
    CONDITIONS,
    CURVE,
    PREDICTIONS,
    RECORD,
    TITLE,
    VALIDATION,
    Record,
    condition_file,
    read_condition,
    write_condition,
)
from actionbench.bench.records.schema import FitMetadata, RunSpec
from actionbench.bench.records.slices import SLICES, read_slices
from actionbench.bench.statistics.lookup import named_row
from actionbench.bench.statistics.tables import read_tables
from actionbench.datamodules.errors import InputError, suggest
from actionbench.datamodules.files.digests import digest
from actionbench.datamodules.files.writing import as_csv, write_text


@dataclass(frozen=True)
class Fusion:
    results: ResultsFolder
    name: str
    members: Sequence[RunSpec]
    command: str
    about: str = ""

    @cached_property
    def spec(self) -> RunSpec:
        first = self.members[0]
        content = {name: value for member in self.members for name, value in member.data.content.items()}
        pretraining = dict.fromkeys(member.pretraining for member in self.members if member.pretraining != "none")
        # Draws are nested, so the members together saw what the one with the most labels did.
        counts = [member.per_class for member in self.members if member.per_class is not None]
        labels = {"protocol": {"per_class": max(counts)}} if len(counts) == len(self.members) else {}
        return RunSpec(
            task=first.task,
            data=first.data.model_copy(update={"content": content}),
            split=first.split,
            model=self.name,
            config={"members": [member.model for member in self.members], **labels},
            source=digest([m.name(0, "seed", "split") for m in self.members], fusion.VERSION),
            seed=first.seed,
            pretraining=" + ".join(pretraining) or "none",
            imported=any(member.imported for member in self.members),
            command=self.command,
            about=self.about or f"The late fusion of {' and '.join(member.model for member in self.members)}.",
            reductions=list(dict.fromkeys(one for member in self.members for one in member.reductions)),
        )

    def write_fold(self, parts: Sequence[Record]) -> None:
        """From each member's record of one fold. Only that fold's validation data sets the weights."""
        fold, saved = parts[0].metadata.fold, _saved_models(part.folder for part in parts)
        # A setting that is null is one that older models lack.
        readers = [
            (modality, repr({key: value for key, value in settings.items() if value is not None}))
            for model in saved
            for modality, settings in model.reading.items()
        ]
        if len(set(readers)) > len(dict(readers)):
            raise InputError(f"The members of {self.name} read the same files with different dataset settings.")
        if any(model.classes != saved[0].classes for model in saved):
            raise InputError(
                f"The members of {self.name} know different classes, since fold {fold} trains on only some."
            )
        task = parts[0].task
        classes = saved[0].classes if saved else self.spec.data.classes
        validation = [table for part in parts if (table := part.validation()) is not None]
        weights = [1 / len(parts)] * len(parts)
        if is_validated := len(validation) == len(parts) and self.spec.per_class is None:
            weights = task.fusion_weights(validation, classes)
        fuse = partial(task.fuse_predictions, weights=weights, known=classes, classes=self.spec.data.classes)

        with self.results.lock(self.spec.name(fold)):
            if not self.results.has(self.spec, fold):
                with self.results.publishing(self.spec, fold) as folder:
                    write_text(folder / PREDICTIONS, as_csv(fuse([part.predictions for part in parts])))
                    if is_validated:
                        write_text(folder / VALIDATION, as_csv(fuse(validation)))
                    if slices := next(filter(None, (read_slices(part.folder) for part in parts)), None):
                        write_text(folder / SLICES, slices.text())
                    if saved:
                        _save_fusion(folder, [part.folder for part in parts], weights)
                    write_text(folder / RECORD, self._metadata([part.metadata for part in parts], weights).text())
            place = self.results.place(self.spec, fold)
            for condition, _ in parts[0].conditions():
                scored = [
                    found[1]
                    for part in parts
                    if (found := read_condition(condition_file(part.folder, condition), task))
                ]
                if len(scored) == len(parts) and not read_condition(condition_file(place, condition), task):
                    write_condition(place, condition, fuse(scored), condition.tested)

    def write_final(self) -> Path | None:
        """Needs each member's final model. Those saw all the data, so the folds' mean weights are used."""
        folders = [self.results.place(member, "final") for member in self.members]
        if not _saved_models(folders):
            return None
        done = [fold for fold in range(self.spec.split.folds) if self.results.has(self.spec, fold)]
        fitted = [Record.read(self.results.place(self.spec, fold)).metadata.tuned["weights"] for fold in done]
        weights = np.mean(fitted or [[1 / len(folders)] * len(folders)], axis=0).round(4).tolist()
        # More folds give other weights, and so another model.
        spec = self.spec.model_copy(update={"config": self.spec.config | {"weights": weights}})
        with self.results.lock(spec.name("final")):
            if not self.results.has(spec, "final"):
                with self.results.publishing(spec, "final") as folder:
                    _save_fusion(folder, folders, weights)
        return self.results.place(spec, "final")

    def _metadata(self, parts: Sequence[FitMetadata], weights: list[float]) -> FitMetadata:
        costs = {}
        for cost in ("parameters", "flops", "train_seconds", "latency_seconds"):
            amounts = [getattr(part, cost) for part in parts]
            costs[cost] = None if None in amounts else round(sum(amounts), 6)
        inputs = [shape for part in parts for shape in part.inputs]
        epochs = max(part.epochs or 0 for part in parts) or None
        fused = {"spec": self.spec, "inputs": inputs, "epochs": epochs, "tuned": {"weights": weights}}
        available = max((part.available for part in parts), key=len) if self.spec.per_class else {}
        return parts[0].model_copy(update=fused | costs | {"available": available})


def fuse_rows(results_dir: Path, names: Sequence[str], title: str | None = None) -> list[Path]:
    """Fuse the named rows in each table that has them all. Returns the final models."""
    if len(set(names)) < max(2, len(names)):
        raise InputError("Name two or more different rows of the leaderboard.")
    tables = read_tables(results_dir)
    known = {row.name for table in tables for row in table.models}
    found = [[named_row(table.models, name) for name in names] for table in tables]
    for position, name in enumerate(names):
        if not any(rows[position] for rows in found):
            raise InputError(f"{results_dir} has no finished row {name}. {suggest(name, known) if known else ''}")
    command = shlex.join(["actionbench", "fuse", *names, *(["--name", title] if title else [])])
    together = [[row for row in rows if row] for rows in found if all(rows)]
    jobs = [(rows, seed) for rows in together for seed in rows[0].seeds if all(seed in row.seeds for row in rows)]
    if not jobs:
        raise InputError(f"{' and '.join(names)} have not run on the same data, folds and seed.")
    finals = []
    for rows, seed in jobs:
        members = [row.found[seed, 0].metadata.spec for row in rows]
        fused = Fusion(ResultsFolder(results_dir), title or "+".join(names), members, command)
        for fold in range(members[0].split.folds):
            fused.write_fold([row.found[seed, fold] for row in rows])
        finals.append(fused.write_final())
    return [final for final in finals if final]


def _save_fusion(folder: Path, members: Sequence[Path], weights: list[float]) -> None:
    """With a copy of each member's model."""
    scores = shutil.ignore_patterns(RECORD, CONDITIONS, PREDICTIONS, VALIDATION, CURVE, SLICES, TITLE, "*.onnx")
    for number, member in enumerate(members):
        shutil.copytree(member, member_folder(folder, number), ignore=scores)
    saved = _saved_models(members)
    saved[0].fused_with(saved, weights).write(folder)


def _saved_models(folders: Iterable[Path]) -> list[SavedModel]:
    """Empty unless each folder holds one. Imported predictions have none."""
    try:
        return [SavedModel.in_folder(folder) for folder in folders]
    except FileNotFoundError:
        return []
