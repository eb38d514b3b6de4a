"""The Python interface. Settings are the command line's overrides, as strings."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from actionbench.bench.config.sweep import Composer
from actionbench.bench.console import take_over_output
from actionbench.bench.models.loading import open_model
from actionbench.bench.models.predictor import Location, Predictor
from actionbench.bench.report.frames import leaderboard_frame
from actionbench.bench.running.planning.plan import distinct, plan
from actionbench.bench.statistics.tables import read_tables
from actionbench.bench.study import run_study
from actionbench.datamodules.errors import InputError

if TYPE_CHECKING:
    from actionbench.datamodules.module import ActionDataModule


class SweepError(RuntimeError):
    """Some fits failed. The others' records and the leaderboard were written."""


def run(*overrides: str, config_dir: Location | None = None) -> pd.DataFrame:
    """Run what the results folder lacks, and return its leaderboard with the columns of leaderboard.csv.

    Args:
        overrides: As on the command line, such as "model=cnn3d_lstm,optical_flow".
        config_dir: Your own configs. By default, `conf` in the working folder.

    Raises:
        InputError: For a mistake in the settings or the data, before anything trains.
        SweepError: Once the rest of a sweep with failures has finished.
    """
    take_over_output()
    composer = Composer(config_dir)
    study = run_study(composer, composer.sweep(overrides))
    if study.complaint:
        raise SweepError(study.complaint)
    return leaderboard_frame(study.tables)


def leaderboard(results_dir: Location = "runs", rank_by: str | None = None) -> pd.DataFrame:
    """The leaderboard of a results folder. Nothing is written.

    Args:
        results_dir: Its records are read at any depth.
        rank_by: A score such as "f1". By default, the one last chosen for that folder.
    """
    return leaderboard_frame(read_tables(Path(results_dir), rank_by))


def datamodule(*overrides: str, fold: int = 0, config_dir: Location | None = None) -> ActionDataModule:
    """One fold of a dataset, with the views of the chosen model, for a Lightning Trainer of your own.

    Args:
        overrides: One dataset and one model, as on the command line.
        fold: Its number, from 0.
        config_dir: Your own configs. By default, `conf` in the working folder.
    """
    composer = Composer(config_dir)
    jobs = distinct(plan(composer, composer.sweep([f"fold={fold}", *overrides])))
    if len(jobs) > 1 or not isinstance(chosen := jobs[0].settings.fold, int):
        raise InputError("A datamodule is one dataset, one model's views and one numbered fold, not a sweep.")
    return jobs[0].datamodule(jobs[0].model, jobs[0].roles(chosen), jobs[0].settings.seed)


def load(
    folder: Location,
    trust: str | Collection[str] = (),
    classes: Sequence[str] | None = None,
    descriptions: Location | None = None,
) -> Predictor:
    """Load a saved model once, to label many files or arrays.

    Args:
        folder: One from a results folder's `records/` or `models/`, or "zero_shot".
        trust: The modules of your own whose classes the model may build, such as "my_models".
        classes: For "zero_shot", the names to choose from.
        descriptions: For "zero_shot", a table with the columns `label` and `description`.
    """
    trusted = [trust] if isinstance(trust, str) else trust
    return open_model(Path(folder), trusted, classes, Path(descriptions) if descriptions else None)


def predict(
    model: Location,
    files: Location | Sequence[Location],
    trust: str | Collection[str] = (),
    window: float | None = None,
) -> pd.DataFrame:
    """Short for `load(model, trust).predict(files, window)`."""
    return load(model, trust).predict(files, window)
