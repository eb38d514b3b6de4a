"""Weights & Biases: one run per fold, grouped by leaderboard row."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from actionbench.baselines.recognizer import OnEpoch
from actionbench.bench.records.folder import ResultsFolder
from actionbench.bench.records.record import Record
from actionbench.bench.records.schema import Fold, RunSpec
from actionbench.bench.running.tracking.tracker import Tracker
from actionbench.datamodules.errors import InputError, import_extra


class WandbTracker(Tracker):
    def __init__(self, project: str, entity: str | None, mode: str | None) -> None:
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        self.wandb = import_extra("wandb", "wandb")
        self.options = {"project": project, "entity": entity, "mode": mode}
        if mode not in (None, "online", "offline", "disabled"):
            raise InputError(f"logger.mode is online or offline, not {mode}.")
        if (mode or self.wandb.setup().settings.mode) == "online":
            try:
                logged_in = self.wandb.login()
            except self.wandb.Error:
                logged_in = False
            if not logged_in:
                raise InputError("wandb is not logged in. Run wandb login, or pass logger.mode=offline.")

    @contextmanager
    def fit(self, results: ResultsFolder, spec: RunSpec, fold: Fold) -> Iterator[OnEpoch]:
        name = spec.name(fold)
        config = {**spec.model_dump(), "fold": fold}
        group = spec.name_without_fold()
        with self._run(results.root, name=name, group=group, job_type="fold", config=config) as run:
            yield lambda epoch: run.log(epoch, step=int(epoch["epoch"]))
            if fold != "final":
                outcomes = Record.read(results.place(spec, fold)).outcomes
                found: dict[str, Any] = {f"test/{name}": value for name, value in outcomes.scores().items()}
                if (confusion := outcomes.confusion()) is not None:
                    found["confusion_matrix"] = self._confusion_matrix(confusion, spec.data.classes)
                run.log(found)

    def leaderboard(self, results_dir: Path, table: pd.DataFrame) -> None:
        with self._run(results_dir, name="leaderboard", job_type="leaderboard") as run:
            cells = table.astype(object).where(table.notna(), None)
            run.log({"leaderboard": self.wandb.Table(columns=list(table), data=cells.to_numpy().tolist())})

    def _confusion_matrix(self, confusion: np.ndarray, classes: Sequence[str]) -> Any:
        """wandb's own has a row for every pair of classes, and is cut at 10,000. This leaves out the empty cells."""
        cells = np.argwhere((confusion > 0) | np.eye(len(classes), dtype=bool))
        rows = [[classes[truth], classes[predicted], int(confusion[truth, predicted])] for truth, predicted in cells]
        columns, table = ["Actual", "Predicted", "nPredictions"], self.wandb.Table
        table.MAX_ROWS = max(table.MAX_ROWS, len(rows))
        fields = {column: column for column in columns}
        title = {"title": "Confusion matrix"}
        return self.wandb.plot_table("wandb/confusion_matrix/v1", table(columns=columns, data=rows), fields, title)

    @contextmanager
    def _run(self, folder: Path, **about: Any) -> Iterator[Any]:
        settings = self.wandb.Settings(silent=True, console="off")
        run = self.wandb.init(**self.options, **about, dir=folder, reinit="create_new", settings=settings)
        try:
            yield run
        except BaseException:
            run.finish(exit_code=1)
            raise
        run.finish(exit_code=0)
