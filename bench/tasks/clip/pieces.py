"""Label a new recording in pieces: the whole, its single actions, or windows."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from actionbench.bench.tasks.clip.predictions import probability_columns
from actionbench.bench.tasks.task import SHORTEST_WINDOW, Piece
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError, bullets

if TYPE_CHECKING:
    from actionbench.datamodules.base.reader import Durations, Reader, Timeline

log = logging.getLogger(__name__)


MOST_WINDOWS = 500_000


def cut(whole: Source, reader: Reader, durations: Durations, window: float | None) -> list[Piece]:
    """At least one piece. A `window` of 0 keeps the recording whole, and None leaves the choice to the model."""
    if window is None and (rows := reader.rows(whole, durations)):
        return [Piece(source, row, row + 1, joins=False) for row, source in rows.items()]
    parts = reader.timelines(whole.path).items()
    return [piece for part, at in parts for piece in _cut(replace(whole, part=part), at, reader, durations, window)]


def _cut(whole: Source, timeline: Timeline, reader: Reader, durations: Durations, window: float | None) -> list[Piece]:
    start, end = whole.start or 0, min(timeline.duration, whole.end or math.inf)
    if window is None and end - start > 2 * durations.longest:
        units = reader.units(whole, durations)
        if units:
            _name_gaps(whole, _stretches(reader.stretches(timeline), start, end), start, end)
            return [Piece(source, *span, joins=False) for source, span in units]
        if units is not None:
            log.warning("%s: no single action stands out, so all of it is labelled in windows.", whole.path)
        window = max(durations.typical, SHORTEST_WINDOW)
    if not window or end - start <= window:
        return [Piece(whole, start, end)]
    if (count := 2 * (end - start) / window) > MOST_WINDOWS:
        raise InputError(
            f"{whole.path}: its {end - start:,.0f} s make {count:,.0f} windows, and the limit is {MOST_WINDOWS:,}. "
            "Pass a longer --window, or --start and --end"
        )
    _name_gaps(whole, stretches := _stretches(reader.stretches(timeline), start, end), start, end)
    return [piece for stretch in stretches for piece in _windows(whole, timeline, *stretch, window)]


def label(
    pieces: Iterable[Sequence[Piece]], outputs: Mapping[Source, np.ndarray], classes: Sequence[str]
) -> pd.DataFrame:
    rows = []
    for run in (run for recording in pieces for run in _runs(recording, outputs)):
        mean = np.mean([outputs[piece.source] for piece in run], axis=0).round(8)
        span = round(run[0].start, 3), round(run[-1].end, 3)
        path = "#".join(filter(None, [str(run[0].source.path), run[0].source.part]))
        rows.append([path, *span, classes[int(mean.argmax())], mean.max(), *mean])
    return pd.DataFrame(
        rows, columns=["path", "start", "end", "predicted", "confidence", *probability_columns(classes)]
    )


def _runs(pieces: Sequence[Piece], found: Mapping[Source, np.ndarray]) -> list[list[Piece]]:
    """The pieces of each row: windows that touch and share a label."""
    runs: list[list[Piece]] = []
    for piece in (piece for piece in pieces if piece.source in found):
        touches = runs and piece.joins and runs[-1][-1].end == piece.start
        if touches and found[runs[-1][-1].source].argmax() == found[piece.source].argmax():
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return runs


def _stretches(parts: list[list[float]], start: float, end: float) -> list[tuple[float, float]]:
    """The parts between a recording's long gaps. Where there is only a gap, reading it reports that."""
    within = [(max(first, start), min(last, end)) for first, last in parts if first < end and last > start]
    return within or [(start, end)]


def _name_gaps(whole: Source, stretches: list[tuple[float, float]], start: float, end: float) -> None:
    between = np.array([start, *np.ravel(stretches), end]).reshape(-1, 2)
    if gaps := [f"{first:.2f}-{last:.2f} s" for first, last in between if last > first]:
        log.warning("%s has no readings, and so no labels, for:%s", whole.path, bullets(gaps))


def _windows(whole: Source, timeline: Timeline, start: float, end: float, window: float) -> list[Piece]:
    """They overlap by half, and each stands for the time nearest its middle."""
    if end - start <= window:
        return [Piece(replace(whole, start=start, end=end), start, end)]
    starts = np.linspace(start, end - window, math.ceil((end - start - window) / (window / 2)) + 1)
    # A variable frame rate can leave a window without a frame of its own.
    starts = np.array([at for at in starts.tolist() if timeline.span(at, at + window)] or [start])
    edges = [start, *((starts[1:] + starts[:-1] + window) / 2).tolist(), end]
    sources = (replace(whole, start=at, end=at + window) for at in starts.tolist())
    return [Piece(source, edges[i], edges[i + 1]) for i, source in enumerate(sources)]
