"""Cut a recording into the pieces that a model labels: the whole, its single actions, or windows."""

import logging
import math
from dataclasses import dataclass, replace

import numpy as np

from actionbench.bench.results.models import SavedModel
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.court import dataset as court
from actionbench.datamodules.errors import InputError, bullets
from actionbench.datamodules.imu.reader import ImuReader, SensorTimeline
from actionbench.datamodules.reader import Reader, Timeline

log = logging.getLogger(__name__)

SHORTEST_WINDOW = 0.05
MOST_WINDOWS = 500_000
LONGEST_ACTION = 10  # Seconds. Longer samples are bouts of an activity.


@dataclass(frozen=True)
class Piece:
    """What the model sees, and the stretch of time that its label stands for."""

    source: Source
    start: float
    end: float
    joins: bool = True  # Windows with the same label become one row, and single actions don't.


def cut(whole: Source, reader: Reader, saved: SavedModel, window: float | None) -> list[Piece]:
    """At least one piece. A `window` of 0 keeps the recording whole, and None leaves the choice to the model."""
    timeline = reader.timeline(whole.path)
    start, end = whole.start or 0, min(timeline.duration, whole.end or math.inf)
    if window is None and end - start > 2 * saved.longest_seconds:
        units = None if _knows_activities(saved, reader) else reader.units(whole, saved.typical_seconds)
        if units:
            _name_gaps(whole, _stretches(timeline, start, end), start, end)
            return [Piece(source, *span, joins=False) for source, span in units]
        if units is not None:
            log.warning("%s: no single action stands out, so all of it is labelled in windows.", whole.path)
        window = max(saved.typical_seconds, SHORTEST_WINDOW)
    if not window or end - start <= window:
        return [Piece(whole, start, end)]
    if (count := 2 * (end - start) / window) > MOST_WINDOWS:
        raise InputError(
            f"{whole.path}: its {end - start:,.0f} s make {count:,.0f} windows, and the limit is {MOST_WINDOWS:,}. "
            "Pass a longer --window, or --start and --end"
        )
    _name_gaps(whole, stretches := _stretches(timeline, start, end), start, end)
    return [piece for stretch in stretches for piece in _windows(whole, timeline, *stretch, window)]


def _knows_activities(saved: SavedModel, reader: Reader) -> bool:
    """Whether a sensor model learnt from stretches of continuous activity, which may be still, and not single actions.

    Single actions last as long as they take, so samples that all have one length were cut by the clock.
    """
    if not isinstance(reader, ImuReader):
        return False
    # The simulator's takes are single actions, though they have one length.
    if saved.longest_seconds == court.FRAMES / court.FPS and set(saved.classes) <= set(court.ACTIONS):
        return False
    is_fixed = saved.longest_seconds <= 1.02 * saved.typical_seconds + 1 / reader.rate
    return is_fixed or saved.typical_seconds > LONGEST_ACTION


def _stretches(timeline: Timeline, start: float, end: float) -> list[tuple[float, float]]:
    """The parts between a recording's long gaps. Where there is only a gap, reading it reports that."""
    parts = timeline.stretches if isinstance(timeline, SensorTimeline) else []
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
    starts = np.array([at for at in starts if timeline.span(at, at + window)] or [start])
    edges = [start, *((starts[1:] + starts[:-1] + window) / 2), end]
    return [Piece(Source(whole.path, at, at + window), edges[i], edges[i + 1]) for i, at in enumerate(starts.tolist())]
