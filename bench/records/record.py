"""One fit's folder. Every table, plot and statistic is a function of records."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from actionbench.bench.records.schema import Condition, FitMetadata, RunSpec
from actionbench.bench.tasks.outcomes import Outcomes
from actionbench.bench.tasks.task import Task, task_named
from actionbench.datamodules.files.writing import as_csv, write_text

RECORD, PREDICTIONS, VALIDATION = "record.json", "predictions.csv", "validation.csv"
CURVE, CONDITIONS, TITLE = "curve.csv", "conditions", "name.txt"


@dataclass(frozen=True)
class Record:
    folder: Path
    metadata: FitMetadata
    predictions: pd.DataFrame

    @staticmethod
    def read(folder: Path) -> Record:
        """Raises OSError or ValueError for a damaged one."""
        metadata = FitMetadata.read(folder / RECORD)
        return Record(folder, metadata, task_named(metadata.spec.task).read(folder / PREDICTIONS, metadata.tested))

    @property
    def spec(self) -> RunSpec:
        return self.metadata.spec

    @property
    def fit(self) -> tuple[int, int]:
        """Its seed and its fold."""
        return self.spec.seed, self.metadata.fold

    @property
    def task(self) -> Task:
        return task_named(self.spec.task)

    @cached_property
    def outcomes(self) -> Outcomes:
        return self.task.outcomes_type(self.predictions, self.spec.data.classes)

    def title(self) -> str:
        """The name that a user gave its row, if any."""
        file = self.folder / TITLE
        return " ".join(file.read_text("utf-8-sig", "replace").split()) if file.is_file() else ""

    def curve(self) -> pd.DataFrame | None:
        return pd.read_csv(self.folder / CURVE) if (self.folder / CURVE).exists() else None

    def validation(self) -> pd.DataFrame | None:
        return self.task.read(self.folder / VALIDATION) if (self.folder / VALIDATION).exists() else None

    def conditions(self) -> list[tuple[Condition, pd.DataFrame]]:
        found = [read_condition(file, self.task) for file in sorted((self.folder / CONDITIONS).glob("*.json"))]
        return [one for one in found if one]


def condition_file(place: Path, condition: Condition) -> Path:
    return place / CONDITIONS / f"{condition.key}.json"


def read_condition(file: Path, task: Task) -> tuple[Condition, pd.DataFrame] | None:
    """One that is damaged counts as not yet scored."""
    try:
        condition = Condition.read(file)
        return condition, task.read(file.with_suffix(".csv"), condition.tested)
    except OSError, ValueError:
        return None


def write_condition(place: Path, condition: Condition, predictions: pd.DataFrame, samples: int) -> None:
    file = condition_file(place, condition)
    write_text(file.with_suffix(".csv"), as_csv(predictions))
    write_text(file, condition.model_copy(update={"tested": samples}).text())
