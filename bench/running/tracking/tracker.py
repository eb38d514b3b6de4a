"""Where a sweep reports to, besides its records."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from actionbench.baselines.recognizer import OnEpoch
from actionbench.bench.config.hydra_adapter import locate
from actionbench.bench.config.settings import Settings
from actionbench.bench.config.signatures import signature
from actionbench.bench.records.folder import ResultsFolder
from actionbench.bench.records.schema import Fold, RunSpec
from actionbench.datamodules.errors import InputError


class Tracker:
    """Reports nowhere. Loggers subclass it."""

    @contextmanager
    def fit(self, results: ResultsFolder, spec: RunSpec, fold: Fold) -> Iterator[OnEpoch]:
        """Surrounds one fit. When the body ends without an error, its record exists."""
        yield lambda epoch: None

    def leaderboard(self, results_dir: Path, table: pd.DataFrame) -> None:
        """Called once, after a sweep that did some work."""


def make_tracker(settings: Settings) -> Tracker:
    arguments = dict(settings.logger)
    tracker = locate(arguments.pop("_target_"))
    try:
        signature(tracker).bind(**arguments)
    except TypeError as error:
        raise InputError(f"logger: {error}.") from error
    return tracker(**arguments)
