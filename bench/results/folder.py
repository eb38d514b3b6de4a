"""A results folder: records that appear whole or not at all, failures, and work in progress."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from uuid import uuid4

import numpy as np
import pandas as pd
from filelock import FileLock

from actionbench.bench.results.predictions import as_csv, read_predictions
from actionbench.bench.results.records import Condition, Entry, Failure, Fold, Record
from actionbench.datamodules.files import find_files, sync, write_text

log = logging.getLogger(__name__)

RECORD, PREDICTIONS, CURVE, MODEL = "record.json", "predictions.csv", "curve.csv", "model.json"
VALIDATION, CONDITIONS = "validation.csv", "conditions"


@dataclass(frozen=True)
class Result:
    folder: Path
    record: Record
    predictions: pd.DataFrame

    @staticmethod
    def read(folder: Path) -> "Result":
        record = Record.read(folder / RECORD)
        return Result(folder, record, read_predictions(folder / PREDICTIONS, record.tested))

    @cached_property
    def correct(self) -> np.ndarray:
        return self.predictions["label"].to_numpy() == self.predictions["predicted"].to_numpy()

    def curve(self) -> pd.DataFrame | None:
        return pd.read_csv(self.folder / CURVE) if (self.folder / CURVE).exists() else None

    def validation(self) -> pd.DataFrame | None:
        return read_predictions(self.folder / VALIDATION) if (self.folder / VALIDATION).exists() else None

    def conditions(self) -> list[tuple[Condition, pd.DataFrame]]:
        found = [read_condition(file) for file in sorted((self.folder / CONDITIONS).glob("*.json"))]
        return [one for one in found if one]


def condition_file(place: Path, condition: Condition) -> Path:
    return place / CONDITIONS / f"{condition.key}.json"


def read_condition(file: Path) -> tuple[Condition, pd.DataFrame] | None:
    """One that is damaged counts as not yet scored."""
    try:
        condition = Condition.read(file)
        return condition, read_predictions(file.with_suffix(".csv"), condition.tested)
    except (OSError, ValueError):
        return None


def write_condition(place: Path, condition: Condition, predictions: pd.DataFrame) -> None:
    file = condition_file(place, condition)
    write_text(file.with_suffix(".csv"), as_csv(predictions))
    write_text(file, condition.model_copy(update={"tested": len(predictions)}).text())


@dataclass(frozen=True)
class ResultsFolder:
    root: Path

    def place(self, entry: Entry, fold: Fold) -> Path:
        return self.root / ("models" if fold == "final" else "records") / entry.name(fold)

    def has(self, entry: Entry, fold: Fold) -> bool:
        place = self.place(entry, fold)
        try:
            return (place / MODEL).exists() if fold == "final" else bool(Result.read(place))
        except (OSError, ValueError):
            return False

    def lock(self, name: str) -> FileLock:
        return FileLock(self.root / ".work" / f"{name}.lock")

    def scratch(self, entry: Entry, fold: Fold) -> Path:
        """A stable place for checkpoints, so that a rerun or a requeued job finds them."""
        folder = self.root / ".work" / entry.name(fold)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @contextmanager
    def publishing(self, entry: Entry, fold: Fold) -> Iterator[Path]:
        """Yield an empty folder that becomes the record in one rename. The caller holds the record's lock."""
        scratch, place = self.scratch(entry, fold), self.place(entry, fold)
        draft = scratch / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        yield draft
        for file in filter(Path.is_file, draft.rglob("*")):
            sync(file)
        place.parent.mkdir(exist_ok=True)
        if place.exists():
            place.rename(self.root / ".work" / f"damaged-{place.name}-{uuid4().hex[:8]}")
        draft.rename(place)
        shutil.rmtree(scratch)

    def add_failure(self, failure: Failure) -> None:
        write_text(self._failure_file(failure.entry, failure.fold), failure.text())

    def forget_failure(self, entry: Entry, fold: Fold) -> None:
        self._failure_file(entry, fold).unlink(missing_ok=True)

    def failure(self, entry: Entry, fold: Fold) -> Failure | None:
        file = self._failure_file(entry, fold)
        return Failure.read(file) if file.exists() else None

    def read(self) -> tuple[list[Result], list[Failure]]:
        """Everything below the root, so that folders merge by copying one into another."""
        results, failures = [], []
        for file in find_files(self.root, {".json"}):
            try:
                if file.name == RECORD:
                    results.append(Result.read(file.parent))
                elif file.parent.name == "failures":
                    failures.append(Failure.read(file))
            except (OSError, ValueError) as error:
                log.warning("%s is damaged and left out: %s", file.parent, str(error).splitlines()[0])
        return results, failures

    def _failure_file(self, entry: Entry, fold: Fold) -> Path:
        # Not named by source, so that a repaired model clears its own failure.
        return self.root / "failures" / f"{entry.name(fold, 'source', 'ablation_source')}.json"
