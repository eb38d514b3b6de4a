"""Label new files with a saved model. A long video gets a timeline."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from actionbench.bench.console import progress
from actionbench.bench.deploy.loading import load_model
from actionbench.bench.deploy.predictor import Stored
from actionbench.bench.results.models import SavedModel
from actionbench.bench.results.predictions import probability_columns
from actionbench.datamodules.cache import compute
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError, bullets
from actionbench.datamodules.video.datasets.folders import find_videos
from actionbench.datamodules.video.reader import VideoReader
from actionbench.datamodules.video.timeline import read_timeline
from actionbench.datamodules.view import View

BATCH = 16
SHORTEST_WINDOW = 0.05


@dataclass(frozen=True)
class Labels:
    table: pd.DataFrame  # path, start, end, predicted, confidence, then p_<class>.
    broken: list[str]

    @property
    def complaint(self) -> str:
        return f"These cannot be read:{bullets(self.broken, most=None)}" if self.broken else ""


def predict(
    model_path: Path,
    paths: Sequence[Path],
    trust: Collection[str] = (),
    window: float | None = None,
    start: float | None = None,
    end: float | None = None,
) -> Labels:
    if not all(0 <= seconds < math.inf for seconds in (window, start, end) if seconds is not None):
        raise InputError("The window, start and end are seconds, from 0 up.")
    if window and window < SHORTEST_WINDOW:
        raise InputError(f"The window is at least {SHORTEST_WINDOW} seconds, or 0 to label files whole.")
    saved, predictor = load_model(model_path, trust)
    files = dict.fromkeys(file for path in paths for file in (find_videos(path) if path.is_dir() else [path]))
    broken: list[str] = []
    plans = {}
    for file in files:
        try:
            plans[file] = _windows(Source(file, start, end), saved, window)
        except InputError as error:
            broken.append(str(error))

    sources = [source for windows in plans.values() for source, _ in windows]
    found: dict[Source, np.ndarray] = {}
    for batch, stored in _batches(VideoReader(saved.decoder), predictor.views, sources, broken):
        found.update(zip(batch, predictor.probabilities([stored]), strict=True))

    rows = []
    for file, windows in plans.items():
        scored = [(span, found[source]) for source, span in windows if source in found]
        for best, run in groupby(scored, key=lambda item: item[1].argmax()):
            spans, probabilities = zip(*run, strict=True)
            mean = np.mean(probabilities, axis=0).round(8)
            rows.append(
                [str(file), round(spans[0][0], 3), round(spans[-1][1], 3), saved.classes[best], mean[best], *mean]
            )
    columns = ["path", "start", "end", "predicted", "confidence", *probability_columns(saved.classes)]
    return Labels(pd.DataFrame(rows, columns=columns), list(dict.fromkeys(broken)))


def _windows(whole: Source, saved: SavedModel, window: float | None) -> list[tuple[Source, tuple[float, float]]]:
    """Windows that overlap by half, each with the stretch of time that is nearest to its middle."""
    timeline = read_timeline(whole.path)
    start, end = whole.start or 0, min(timeline.duration, whole.end or math.inf)
    if window is None:
        window = max(saved.typical_seconds, SHORTEST_WINDOW) if end - start > 2 * saved.longest_seconds else 0
    if not window or end - start <= window:
        return [(whole, (start, end))]
    starts = np.linspace(start, end - window, math.ceil((end - start - window) / (window / 2)) + 1)
    # A variable frame rate can leave a window without a frame of its own.
    starts = np.array([at for at in starts if timeline.span(at, at + window)] or [start])
    edges = [start, *((starts[1:] + starts[:-1] + window) / 2), end]
    return [(Source(whole.path, at, at + window), (edges[i], edges[i + 1])) for i, at in enumerate(starts.tolist())]


def _batches(
    reader: VideoReader, views: Sequence[View], sources: Sequence[Source], broken: list[str]
) -> Iterator[tuple[list[Source], Stored]]:
    ready = {}
    with progress("Labelling") as advance:
        for done, (source, arrays) in enumerate(compute(reader, dict.fromkeys(sources, views)), 1):
            if isinstance(arrays, InputError):
                broken.append(str(arrays))
            else:
                ready[source] = arrays
            if ready and (len(ready) == BATCH or done == len(sources)):
                yield list(ready), [torch.from_numpy(np.stack([own[view] for own in ready.values()])) for view in views]
                ready = {}
            advance(done, len(sources))
