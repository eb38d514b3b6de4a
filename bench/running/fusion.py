"""Fuse models that ran on the same folds, from their records alone."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from actionbench.baselines import fusion
from actionbench.bench.results.folder import (
    PREDICTIONS,
    RECORD,
    VALIDATION,
    Result,
    ResultsFolder,
    condition_file,
    read_condition,
    write_condition,
)
from actionbench.bench.results.models import SavedModel
from actionbench.bench.results.predictions import as_csv, probabilities_in, widen, with_probabilities
from actionbench.bench.results.records import Entry, Record
from actionbench.bench.results.rows import Row
from actionbench.bench.results.standings import Table, read_tables
from actionbench.datamodules.digests import digest, source_digest
from actionbench.datamodules.errors import InputError, suggest
from actionbench.datamodules.files import write_text


@dataclass(frozen=True)
class Fusion:
    results: ResultsFolder
    name: str
    members: Sequence[Entry]
    command: str

    @cached_property
    def entry(self) -> Entry:
        first = self.members[0]
        content = {modality: own for member in self.members for modality, own in member.data.content.items()}
        pretraining = dict.fromkeys(member.pretraining for member in self.members if member.pretraining != "none")
        return Entry(
            data=first.data.model_copy(update={"content": content}),
            split=first.split,
            model=self.name,
            config={"members": [member.model for member in self.members]},
            source=digest([m.name(0, "seed", "split") for m in self.members], source_digest([fusion.__name__])),
            seed=first.seed,
            pretraining=" + ".join(pretraining) or "none",
            imported=any(member.imported for member in self.members),
            command=self.command,
        )

    def write_fold(self, parts: Sequence[Result]) -> None:
        """From each member's record of one fold. Only that fold's validation data sets the weights."""
        fold, saved = parts[0].record.fold, _saved_models(part.folder for part in parts)
        readers = [(modality, repr(own)) for model in saved for modality, own in model.reading.items()]
        if len(set(readers)) > len(dict(readers)):
            raise InputError(f"The members of {self.name} read the same files with different dataset settings.")
        classes = saved[0].classes if saved else self.entry.data.classes
        validation = [table for part in parts if (table := part.validation()) is not None]
        weights = [1 / len(parts)] * len(parts)
        if is_validated := len(validation) == len(parts):
            targets = pd.Index(classes).get_indexer(validation[0]["label"])
            weights = fusion.fit_weights([probabilities_in(table, classes) for table in validation], targets)

        def fuse(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
            known = fusion.fused([probabilities_in(table, classes) for table in tables], weights)
            every_class = self.entry.data.classes
            return with_probabilities(tables[0], every_class, widen(known, classes, every_class))

        with self.results.lock(self.entry.name(fold)):
            if not self.results.has(self.entry, fold):
                with self.results.publishing(self.entry, fold) as folder:
                    write_text(folder / PREDICTIONS, as_csv(fuse([part.predictions for part in parts])))
                    if is_validated:
                        write_text(folder / VALIDATION, as_csv(fuse(validation)))
                    if saved:
                        saved[0].write_fusion(folder, [part.folder for part in parts], weights)
                    write_text(folder / RECORD, self._record([part.record for part in parts], weights).text())
            place = self.results.place(self.entry, fold)
            for condition, _ in parts[0].conditions():
                scored = [
                    found[1] for part in parts if (found := read_condition(condition_file(part.folder, condition)))
                ]
                if len(scored) == len(parts) and not read_condition(condition_file(place, condition)):
                    write_condition(place, condition, fuse(scored))

    def write_final(self) -> Path | None:
        """Needs each member's final model. Those saw all the data, so the folds' mean weights are used."""
        folders = [self.results.place(member, "final") for member in self.members]
        if not (saved := _saved_models(folders)):
            return None
        done = [fold for fold in range(self.entry.split.folds) if self.results.has(self.entry, fold)]
        fitted = [Result.read(self.results.place(self.entry, fold)).record.tuned["weights"] for fold in done]
        weights = np.mean(fitted or [[1 / len(folders)] * len(folders)], axis=0).round(4).tolist()
        # More folds give other weights, and so another model.
        entry = self.entry.model_copy(update={"config": self.entry.config | {"weights": weights}})
        with self.results.lock(entry.name("final")):
            if not self.results.has(entry, "final"):
                with self.results.publishing(entry, "final") as folder:
                    saved[0].write_fusion(folder, folders, weights)
        return self.results.place(entry, "final")

    def _record(self, parts: Sequence[Record], weights: list[float]) -> Record:
        costs = {}
        for cost in ("parameters", "flops", "train_seconds", "latency_seconds"):
            amounts = [getattr(part, cost) for part in parts]
            costs[cost] = None if None in amounts else round(sum(amounts), 6)
        inputs = [shape for part in parts for shape in part.inputs]
        epochs = max(part.epochs or 0 for part in parts) or None
        own = {"entry": self.entry, "inputs": inputs, "epochs": epochs, "tuned": {"weights": weights}}
        return parts[0].model_copy(update=own | costs)


def fuse_rows(results_dir: Path, names: Sequence[str], title: str | None = None) -> list[Path]:
    """Fuse the named rows in each table that has them all. Returns the final models."""
    if len(set(names)) < max(2, len(names)):
        raise InputError("Name two or more different rows of the leaderboard.")
    tables = read_tables(results_dir)
    known = {row.name for table in tables for row in table.ranked if not row.is_chance}
    found = [[_named_row(table, name) for name in names] for table in tables]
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
        members = [row.found[seed, 0].record.entry for row in rows]
        fused = Fusion(ResultsFolder(results_dir), title or "+".join(names), members, command)
        for fold in range(members[0].split.folds):
            fused.write_fold([row.found[seed, fold] for row in rows])
        finals.append(fused.write_final())
    return [final for final in finals if final]


def _named_row(table: Table, name: str) -> Row | None:
    rows = [row for row in table.ranked if not row.is_chance]
    exact = [row for row in rows if row.name == name]
    matches = exact or [row for row in rows if row.name.startswith(f"{name} (")]
    if len(matches) > 1:
        raise InputError(f"{name} has several rows. Name one of: {', '.join(repr(row.name) for row in matches)}")
    return matches[0] if matches else None


def _saved_models(folders: Iterable[Path]) -> list[SavedModel]:
    """Empty unless each folder holds one. Imported predictions have none."""
    try:
        return [SavedModel.in_folder(folder) for folder in folders]
    except FileNotFoundError:
        return []
