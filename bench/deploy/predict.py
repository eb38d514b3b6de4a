"""Label new files with a saved model. A long recording gets a timeline."""

import math
import re
from collections import ChainMap, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from actionbench.bench.config.readers import Readers, restored
from actionbench.bench.console import progress
from actionbench.bench.deploy.loading import load_model
from actionbench.bench.deploy.pieces import SHORTEST_WINDOW, Piece, cut
from actionbench.bench.deploy.predictor import Stored
from actionbench.bench.results.predictions import probability_columns
from actionbench.datamodules.cache import compute
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError, LayoutError, unreadable
from actionbench.datamodules.skeleton.reader import PoseReader, PoseView
from actionbench.datamodules.skeleton.shot_views import ShotView
from actionbench.datamodules.view import View

BATCH = 16
# How the files of one take end, in each modality.
ENDINGS = re.compile(r"[_.-](skeleton|poses?|joints|inertial|imu|color|rgb|video)$", re.IGNORECASE)


@dataclass(frozen=True)
class Labels:
    table: pd.DataFrame  # path, start, end, predicted, confidence, then p_<class>.
    broken: list[str]
    shot_reader: PoseReader | None  # Where the model reads shots, which have a key frame.

    @property
    def complaint(self) -> str:
        return unreadable(self.broken)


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
    readers = restored(saved.reading)
    broken: list[str] = []
    lead = predictor.views[0].modality
    takes = {take[lead]: take for take in _takes(paths, readers, broken)}
    plans = {}
    for file in takes:
        try:
            plans[file] = cut(Source(file, start, end), readers[lead], saved, window)
        except InputError as error:
            broken.append(str(error))

    sources = [piece.source for pieces in plans.values() for piece in pieces]
    samples = [{name: replace(source, path=path) for name, path in takes[source.path].items()} for source in sources]
    found: dict[Source, np.ndarray] = {}
    for batch, stored in _batches(readers, predictor.views, samples, broken):
        found.update(zip([sources[i] for i in batch], predictor.probabilities([stored]), strict=True))

    rows = []
    for file, pieces in plans.items():
        for run in _runs(pieces, found):
            mean = np.mean([found[piece.source] for piece in run], axis=0).round(8)
            span = round(run[0].start, 3), round(run[-1].end, 3)
            rows.append([str(file), *span, saved.classes[mean.argmax()], mean.max(), *mean])
    columns = ["path", "start", "end", "predicted", "confidence", *probability_columns(saved.classes)]
    return Labels(pd.DataFrame(rows, columns=columns), list(dict.fromkeys(broken)), _shot_reader(predictor.views[0]))


def _runs(pieces: Sequence[Piece], found: dict[Source, np.ndarray]) -> list[list[Piece]]:
    """The pieces of each row: windows that touch and share a label."""
    runs: list[list[Piece]] = []
    for piece in (piece for piece in pieces if piece.source in found):
        touches = runs and piece.joins and runs[-1][-1].end == piece.start
        if touches and found[runs[-1][-1].source].argmax() == found[piece.source].argmax():
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return runs


def _shot_reader(view: View) -> PoseReader | None:
    is_shot = isinstance(view, ShotView) or (isinstance(view, PoseView) and view.reader.until_release)
    return view.reader if is_shot and isinstance(view, PoseView) else None


def _takes(paths: Sequence[Path], readers: Readers, broken: list[str]) -> list[dict[str, Path]]:
    """Each take's file in each modality. Where there are several, files pair up by name."""
    if len(readers) == 1:
        [(modality, reader)] = readers.items()
        return [{modality: file} for path in paths for file in (reader.find(path) if path.is_dir() else [path])]
    takes: dict[str, dict[str, Path]] = defaultdict(dict)
    for modality, reader in readers.items():
        for path in paths:
            with suppress(LayoutError):
                for file in reader.find(path) if path.is_dir() else filter(path.__eq__, reader.find(path.parent)):
                    if (other := takes[ENDINGS.sub("", file.stem)].setdefault(modality, file)) != file:
                        raise InputError(f"{file} and {other} share a name, so their partners are unclear.")
    used = {path for take in takes.values() for file in take.values() for path in (file, *file.parents)}
    for path in paths:
        if path not in used:
            cause = f"it holds no {' or '.join(readers)} recording" if path.exists() else "it does not exist"
            broken.append(f"{path}: {cause}")
    for take in takes.values():
        if lacking := sorted(readers.keys() - take.keys()):
            broken.append(f"{next(iter(take.values()))}: the model also needs a {lacking[0]} file of that name")
    if not takes and all(path.exists() for path in paths):
        raise InputError(f"This model needs {' and '.join(readers)} files, and none was given.")
    return [take for take in takes.values() if len(take) == len(readers)]


def _batches(
    readers: Readers, views: Sequence[View], samples: Sequence[dict[str, Source]], broken: list[str]
) -> Iterator[tuple[list[int], Stored]]:
    """The largest modality streams, and the others wait in memory for it."""
    *small, large = sorted(readers, key=lambda name: sum(v.example.nbytes for v in views if v.modality == name))

    def computed(modality: str) -> Iterator[tuple[int, dict[View, np.ndarray]]]:
        number_of = {sample[modality]: number for number, sample in enumerate(samples)}
        wanted = list(dict.fromkeys(view for view in views if view.modality == modality))
        with progress("Labelling") as advance:
            for done, (source, arrays) in enumerate(compute(readers[modality], dict.fromkeys(number_of, wanted)), 1):
                if isinstance(arrays, InputError):
                    broken.append(str(arrays))
                else:
                    yield number_of[source], dict(arrays)
                advance(done, len(number_of))

    waiting = [dict(computed(modality)) for modality in small]
    paired = ((number, own) for number, own in computed(large) if all(number in others for others in waiting))
    whole = ((number, ChainMap(own, *(others[number] for others in waiting))) for number, own in paired)
    while ready := dict(islice(whole, BATCH)):
        yield list(ready), [torch.from_numpy(np.stack([own[view] for own in ready.values()])) for view in views]
