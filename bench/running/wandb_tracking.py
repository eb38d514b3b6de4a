"""Weights & Biases: one run per fold, grouped by leaderboard row."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from actionbench.baselines.recognizer import OnEpoch
from actionbench.bench.results.folder import Result, ResultsFolder
from actionbench.bench.results.metrics import Outcomes, point_scores
from actionbench.bench.results.records import Entry, Fold
from actionbench.bench.running.tracking import Tracker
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
    def fit(self, results: ResultsFolder, entry: Entry, fold: Fold) -> Iterator[OnEpoch]:
        name = entry.name(fold)
        config = {**entry.model_dump(), "fold": fold}
        group = entry.name_without_fold()
        with self._run(results.root, name=name, group=group, job_type="fold", config=config) as run:
            yield lambda epoch: run.log(epoch, step=int(epoch["epoch"]))
            if fold != "final":
                classes = entry.data.classes
                outcomes = Outcomes.of([Result.read(results.place(entry, fold)).predictions], classes)
                matrix = self._confusion_matrix(outcomes, classes)
                scores = {f"test/{metric}": value for metric, value in point_scores(outcomes).items()}
                run.log({**scores, "confusion_matrix": matrix})

    def leaderboard(self, results_dir: Path, table: pd.DataFrame) -> None:
        with self._run(results_dir, name="leaderboard", job_type="leaderboard") as run:
            cells = table.astype(object).where(table.notna(), None)
            run.log({"leaderboard": self.wandb.Table(columns=list(table), data=cells.to_numpy().tolist())})

    def _confusion_matrix(self, outcomes: Outcomes, classes: Sequence[str]) -> Any:
        """wandb's own has a row for every pair of classes, and is cut at 10,000. This leaves out the empty cells."""
        counts = Counter({(index, index): 0 for index in range(len(classes))})
        counts.update(zip(outcomes.truth.tolist(), outcomes.predicted.tolist(), strict=True))
        rows = [[classes[truth], classes[predicted], count] for (truth, predicted), count in sorted(counts.items())]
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
