"""The Python interface. Settings are the command line's overrides, as strings."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from actionbench.bench.config.sweep import Composer
from actionbench.bench.console import take_over_output
from actionbench.bench.deploy import predict as labelling
from actionbench.bench.report.frames import leaderboard_frame
from actionbench.bench.results.standings import read_tables
from actionbench.bench.running.plan import distinct, plan
from actionbench.bench.running.study import run_study
from actionbench.datamodules.errors import InputError

if TYPE_CHECKING:
    from actionbench.datamodules.module import ActionDataModule

Location = str | os.PathLike[str]


class SweepError(RuntimeError):
    """Some fits failed. The others' records and the leaderboard were written."""


def run(*overrides: str, config_dir: Location | None = None) -> pd.DataFrame:
    """Run what the results folder lacks, and return its leaderboard with the columns of leaderboard.csv."""
    take_over_output()
    composer = Composer(config_dir)
    study = run_study(composer, composer.sweep(overrides))
    if study.complaint:
        raise SweepError(study.complaint)
    return leaderboard_frame(study.tables)


def leaderboard(results_dir: Location = "runs") -> pd.DataFrame:
    """The leaderboard of a results folder. Nothing is written."""
    return leaderboard_frame(read_tables(Path(results_dir)))


def datamodule(*overrides: str, fold: int = 0, config_dir: Location | None = None) -> "ActionDataModule":
    """One fold of a dataset, with the views of the chosen model, for a Lightning Trainer of your own."""
    composer = Composer(config_dir)
    jobs = distinct(plan(composer, composer.sweep([f"fold={fold}", *overrides])))
    if len(jobs) > 1 or not isinstance(chosen := jobs[0].settings.fold, int):
        raise InputError("A datamodule is one dataset, one model's views and one numbered fold, not a sweep.")
    return jobs[0].datamodule(jobs[0].model, jobs[0].folds.roles(chosen), jobs[0].settings.seed)


def predict(
    model: Location, files: Location | Sequence[Location], trust: Collection[str] = (), window: float | None = None
) -> pd.DataFrame:
    """Label files with a saved model: one row per file, or per segment of a long one."""
    paths = [files] if isinstance(files, str | os.PathLike) else files
    labels = labelling.predict(Path(model), [Path(path) for path in paths], trust, window)
    if labels.complaint:
        raise InputError(labels.complaint)
    return labels.table
