"""A row's start and end in seconds, from seconds, clock times, milliseconds or frame numbers."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.tables import Row
from actionbench.datamodules.labels.formats.document import Document, Manifest
from actionbench.datamodules.labels.manifest_columns import (
    FRAME,
    MILLISECOND,
    SIGNED_TIME,
    TIMES,
    Reading,
    seconds,
    words,
)
from actionbench.datamodules.labels.settings import override

WHOLE_NUMBER = re.compile(r"-?\d{1,12}([.,]0{1,2})?|\d([.,]\d+)?[eE]\+0\d")
GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}") for mark in ",."}
FRAMED = ("video", "skeleton")
LATEST = 1e12  # Seconds.

Clock = Callable[[int], float]  # From a frame's number, counted from 0, to its time.


class RowError(InputError):
    """A fault of one row, which `dataset.skip_broken` can leave out."""


class Segments:
    """Reads the times of one manifest, whose rows have our names for their columns."""

    def __init__(self, document: Document, manifest: Manifest, reading: Reading, rows: list[Row]) -> None:
        self.document, self.manifest, self.units = document, manifest, reading.units
        self.has_times = any(name in reading.meanings for name in TIMES)
        self.states_rate = "fps" in reading.meanings
        self.window = document.labelling.setting("event_window") if self.has_times else None
        self.rate: float | str | None = None
        self.first_frame, self.end_included = 0, False
        if FRAME in self.units.values():
            self.rate = document.labelling.setting("label_fps")
            self.first_frame = self._convention("first_frame") or 0
            stated = self._convention("end_included")
            is_last = "last" in words(reading.meanings.get("end", ""))
            self.end_included = (is_last or _leave_a_frame_between(rows)) if stated is None else stated
        self._clocks: dict[Path, Clock | RowError] = {}

    def described(self, name: str) -> str:
        unit = self.units.get(name)
        if unit != FRAME:
            return "in milliseconds" if unit == MILLISECOND else "in seconds"
        included = f", {'' if self.end_included else 'not '}included" * (name == "end")
        rate = "the stated rate" if self.states_rate else "each recording's own rate"
        rate = f"{self.rate:g} a second" if isinstance(self.rate, float) else rate
        return f"in frames{f' from {self.first_frame}' * (name != 'duration')}{included}, at {rate}"

    def of(self, row: Row, path: Path) -> tuple[float | None, float | None]:
        if not self.has_times:
            return None, None
        start, end = self._time(row, "start", path), self._time(row, "end", path)
        if row["duration"] and end is None:
            end = self._end_by_duration(row, path, start or 0)
        if self.window and start is not None and start == end and start >= 0:
            start, end = max(0, round(start - self.window[0], 6)), round(start + self.window[1], 6)
        if (start or 0) < 0:
            raise RowError(f"the start ({row['start']}) is before the recording's.")
        if end is not None and end <= (start or 0):
            is_event = start and start == end and not self.window
            advice = f" To take a second on each side of such events, pass {override('event_window', '[1,1]')}."
            cause = f"the end ({row['end'] or end}) is not after the start ({row['start'] or 0})."
            raise RowError(cause + advice * bool(is_event))
        return start or None, end

    def _convention(self, name: str) -> Any:
        fixed, given = getattr(self.manifest, name), self.document.labelling.setting(name)
        if None not in (fixed, given) and fixed != given:
            raise self.document.error(f"dataset.{name}={given} contradicts this format, where it is {fixed}.")
        return given if fixed is None else fixed

    def _time(self, row: Row, name: str, path: Path) -> float | None:
        if not (text := row[name]):
            return None
        if self.units.get(name) == FRAME:
            frame = _frame(row, name) - self.first_frame + (name == "end" and self.end_included)
            return self._frame_time(row, path, frame)
        separator = self.manifest.table.separator
        mark = "." if separator == ";" and "," in row["start"] + row["end"] else ","
        if GROUPED[mark].fullmatch(text) and (mark, separator) != (",", ";"):
            raise row.error(f"the {name} {text!r} may be thousands or a fraction. Write it like 1234 or 1.2340.")
        if not SIGNED_TIME.fullmatch(text) or not abs(time := seconds(text)) < LATEST:
            raise RowError(f"the {name} {text!r} is not a time. Write seconds (75.5) or a clock time (1:15.5).")
        return round(time / 1000, 6) if self.units.get(name) == MILLISECOND and ":" not in text else time

    def _end_by_duration(self, row: Row, path: Path, start: float) -> float:
        if self.units.get("duration") == self.units.get("start") == FRAME and row["start"]:
            return self._frame_time(row, path, _frame(row, "start") - self.first_frame + _frame(row, "duration"))
        if self.units.get("duration") == FRAME:
            return round(start + self._frame_time(row, path, _frame(row, "duration")), 6)
        return round(start + (self._time(row, "duration", path) or 0), 6)

    def _frame_time(self, row: Row, path: Path, frame: int) -> float:
        if frame <= 0:
            return frame
        if row["fps"] or isinstance(self.rate, float):
            time = frame / self._stated_rate(row)
        else:
            time = self._own_clock(path)(frame)
        # A video finds its frame within a millisecond. Other recordings take the first one at or after the time.
        return round(time, 6) if self.document.recordings.modality == "video" else math.floor(time * 1e6 + 1e-3) / 1e6

    def _stated_rate(self, row: Row) -> float:
        if not row["fps"]:
            return float(self.rate or 0)
        if not SIGNED_TIME.fullmatch(row["fps"]) or not 0 < (stated := seconds(row["fps"])) < LATEST:
            raise RowError(f"the frame rate {row['fps']!r} is not a positive number.")
        if isinstance(self.rate, float) and not math.isclose(stated, self.rate, rel_tol=2e-3):
            raise row.error(f"it states {stated:g} frames a second, which dataset.label_fps={self.rate:g} contradicts.")
        return self.rate if isinstance(self.rate, float) else stated

    def _own_clock(self, path: Path) -> Clock:
        if path not in self._clocks:
            self._clocks[path] = self._read_clock(path)
        if isinstance(clock := self._clocks[path], RowError):
            raise RowError(*clock.args)
        return clock

    def _read_clock(self, path: Path) -> Clock | RowError:
        reader = self.document.recordings.reader
        if not reader or self.document.recordings.modality not in FRAMED:
            raise self.document.error(
                "its times are frame numbers, and these recordings have no frames. Say how many make a second, "
                f"as in {override('label_fps', 30)}."
            )
        try:
            timeline = reader.timeline(path)
        except InputError as error:
            return RowError(str(error))
        if not timeline.duration:
            return RowError(f"{path} holds no frames.")
        rate, times = len(timeline.span(None, None)) / timeline.duration, getattr(timeline, "times", [])
        if np.allclose(times, np.arange(len(times)) / rate, rtol=0, atol=1e-7):
            times = []  # Only a varying rate needs each frame's time to be kept.
        usual = self.manifest.usual_rates
        if usual and self.rate != "own" and round(rate, 2) not in usual:
            raise self.document.error(
                f"{self.manifest.kind} counts frames at the frameRate of the project's Video tag, which this export "
                f"does not state, and {path.name} has {rate:.4g} a second. If the tag has that rate, pass "
                f"{override('label_fps', 'own')}. Else pass the tag's rate, "
                f"or {override('label_fps', usual[0])} if it has none."
            )
        return lambda frame: float(times[frame]) if frame < len(times) else frame / rate


def _frame(row: Row, name: str) -> int:
    if not WHOLE_NUMBER.fullmatch(row[name]) or not seconds(row[name]).is_integer():
        raise RowError(f"the {name} {row[name]!r} is not a frame's number. Write it like 1234.")
    return int(seconds(row[name]))


def _leave_a_frame_between(rows: list[Row]) -> bool:
    """Segments that go 0-24, 25-49, 50-74, and never 0-25, 25-50, include their ends."""
    spans = defaultdict(list)
    for row in rows:
        if WHOLE_NUMBER.fullmatch(row["start"]) and WHOLE_NUMBER.fullmatch(row["end"]):
            spans[row["path"]].append((seconds(row["start"]), seconds(row["end"])))
    gaps = [start - end for listed in spans.values() for (_, end), (start, _) in pairwise(sorted(listed))]
    return 0 not in gaps and 2 * gaps.count(1) > len(gaps) > 1
