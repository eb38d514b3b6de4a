"""Find a table's clock among the columns that hold no readings, and turn it into seconds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.numeric_tables import LongTable
from actionbench.datamodules.imu.units import TIME, plain

USUAL_NAMES = {"time", "t", "timestamp"}
CLOCK_WORDS = re.compile(r"time|stamp|clock|elapsed|epoc|zeit|tiempo|\b(t|ts|date|utc|unix|ticks?|temps|tempo)\b")
INTERVAL_WORDS = {"dt", "delta", "deltatime", "interval"}
COUNTER_WORDS = re.compile("packet|seq")
# These may rise all through a recording without being its clock.
MEASUREMENT_WORDS = re.compile(
    r"\b(temp|temperature|pressure|humidity|battery|distance|altitude|lat|latitude|lon|longitude|speed|steps|calories"
    r"|hr|heart|yaw|pitch|roll|heading|angle|label|class|activity)\b"
)
TIME_OF_DAY = re.compile(r"\d+:\d\d:\d\d|\d+:\d\d[.,]\d")
VENDOR_UNITS = {"sampletimefine": "us"}  # Xsens
COUNTER_RANGES = [2**8, 2**16, 2**24, 2**31, 2**32]
DAY = 86_400
MOST_RESAMPLING = 50  # Rows that are further than this factor from the rate are in another unit.
LATEST_ROW = 0.5  # Seconds. A clock that goes back by more has started again.
MOST_DISAGREEMENT = 0.5  # Seconds between two clocks.


@dataclass(frozen=True)
class Clock:
    """Each row's seconds since the earliest, in the order written."""

    heading: str
    seconds: np.ndarray
    stamp_count: int  # How many different times it holds.


def find_clock(
    table: LongTable, columns: Sequence[tuple[str, pd.Series]], time_unit: str, rate: float
) -> np.ndarray | None:
    """Each row's seconds by the finest clock among the columns, or None if none of them could be one."""
    clocks, errors = [], []
    for heading, cells in sorted(columns, key=lambda column: plain(column[0]) not in USUAL_NAMES):
        if _is_named_clock(heading, cells):
            try:
                clocks.append(_named(table, heading, cells, time_unit, rate))
            except (ValueError, InputError) as error:
                errors.append(error)
    if errors and not clocks:
        raise errors[0]
    if not (clocks := clocks or _unnamed(columns, time_unit, rate)):
        return None
    finest = max(clocks, key=lambda clock: clock.stamp_count)
    rivals = [] if plain(finest.heading) in USUAL_NAMES else [c for c in clocks if c.stamp_count == finest.stamp_count]
    for rival in rivals:
        if np.abs(rival.seconds - finest.seconds).max() > MOST_DISAGREEMENT:
            raise ValueError(f"its clocks {finest.heading!r} and {rival.heading!r} disagree. Name the right one time")
    return finest.seconds


def _words(heading: str) -> list[str]:
    return [plain(word) for word in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", heading) if word]


def _stated_unit(heading: str) -> str:
    """The s of `Time (s)`, but not that of `Speed (m/s)`."""
    words = [] if "/" in heading else _words(heading)
    return VENDOR_UNITS.get(plain(heading)) or next((word for word in reversed(words) if word in TIME), "")


def _is_time_of_day(cells: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(cells) and bool(TIME_OF_DAY.search(str(cells.iloc[0])))


def _is_named_clock(heading: str, cells: pd.Series) -> bool:
    """A column that never changes, such as the day's date, is none."""
    words = " ".join(_words(heading))
    if plain(heading) in USUAL_NAMES or _is_interval(heading):
        return True
    is_unit = plain(heading) in TIME.keys() - {"min"} or heading.endswith(("(s)", "(ms)", "[s]", "[ms]"))
    return bool(CLOCK_WORDS.search(words) or is_unit or _is_time_of_day(cells)) and cells.nunique() > 1


def _is_interval(heading: str) -> bool:
    """`dt` and `delta time (ms)` are, and `delta velocity` is not."""
    others = [word for word in _words(heading) if word not in (*TIME, *USUAL_NAMES)]
    return len(others) == 1 and others[0] in INTERVAL_WORDS


def _named(table: LongTable, heading: str, cells: pd.Series, time_unit: str, rate: float) -> Clock:
    if _is_time_of_day(cells):
        stamps, unit, advice = (1e6 * _parsed_times(cells)).round(), "us", "Check dataset.rate"
    else:
        stamps, unit = table.numbers(heading, cells), _stated_unit(heading) or time_unit
        stamps = stamps.cumsum() if _is_interval(heading) else stamps
        advice = f"Check the unit in {heading!r}" if _stated_unit(heading) else "Check dataset.time_unit"
    subject = "time" if plain(heading) in USUAL_NAMES else f"time in {heading!r}"
    if not (is_known := np.isfinite(stamps.to_numpy())).all():
        raise ValueError(f"the {subject} on line {stamps.index[is_known.argmin()]} is missing, or is not a time")
    clock = _clock(heading, _unwrapped(stamps.to_numpy(), [*COUNTER_RANGES[1:], DAY / TIME[unit]]), TIME[unit])
    lateness = np.maximum.accumulate(clock.seconds) - clock.seconds
    if lateness.max() > min(LATEST_ROW, clock.seconds.max() / 2):
        steps = np.diff(clock.seconds)
        line = stamps.index[1 + np.argmax(steps < 0.9 * steps.min())]
        raise ValueError(f"the {subject} on line {line} is missing, or earlier than those before. Split the file there")
    if len(stamps) > 1 and not 1 / MOST_RESAMPLING < (pace := _pace(clock.seconds)) * rate < MOST_RESAMPLING:
        raise ValueError(f"read as {unit}, its rows are {pace:.3g} s apart, at a rate of {rate:g}. {advice}")
    return clock


def _unnamed(columns: Sequence[tuple[str, pd.Series]], time_unit: str, rate: float) -> list[Clock]:
    """Columns that only ever rise. A count of rows or packets ticks by the rate, which shows where some were lost."""
    counters, clocks = [], []
    for heading, cells in columns:
        is_measurement = MEASUREMENT_WORDS.search(" ".join(_words(heading)))
        if is_measurement or not pd.api.types.is_numeric_dtype(cells) or cells.hasnans:
            continue
        stamps = _unwrapped(cells.to_numpy(float), COUNTER_RANGES)
        rises, falls = (steps := np.diff(stamps))[steps > 0], steps[steps < 0]
        if len(rises) < max(8, len(steps) / MOST_RESAMPLING, 20 * len(falls)):
            continue
        if np.median(rises) == 1:
            rows = np.median(np.unique(stamps, return_counts=True)[1])
            if (rows == 1 or COUNTER_WORDS.search(plain(heading))) and -steps.min() * rows < LATEST_ROW * rate:
                counters.append(_clock(heading, stamps, rows / rate))
            continue
        clock = _clock(heading, stamps, TIME[_stated_unit(heading) or time_unit])
        if len(falls) or not 0.9 < _pace(clock.seconds) * rate < 1.1:
            raise ValueError(f"its column {heading!r} rises like a clock. Name it time if it is one, or else remove it")
        clocks.append(clock)
    return clocks or sorted(counters, key=lambda counter: counter.seconds.max())[-1:]


def _clock(heading: str, stamps: np.ndarray, scale: float) -> Clock:
    return Clock(heading, (stamps - stamps.min()) * scale, len(np.unique(stamps)))


def _pace(seconds: np.ndarray) -> float:
    """The usual time per row, also where rows share a stamp."""
    stamps, counts = np.unique(seconds, return_counts=True)
    return float(np.median(np.diff(stamps) / counts[:-1])) if len(stamps) > 1 else 0


def _unwrapped(stamps: np.ndarray, ranges: Sequence[float]) -> np.ndarray:
    """A counter that overflows, or a time of day at midnight, falls by all of its range."""
    steps = np.diff(stamps, prepend=stamps[0])
    for size in ranges:
        if 0.99 * size < -steps.min() < size and np.ptp(stamps) < size:
            return stamps - size * np.cumsum(np.sign(steps) * (np.abs(steps) > 0.99 * size))
    return stamps


def _parsed_times(cells: pd.Series) -> pd.Series:
    """Seconds, from ISO 8601 or else from the time of day alone, since 01/02/2024 is either of two dates."""
    if re.match(r"\d{4}-\d\d-\d\d", cells.iloc[0]):
        dates = pd.to_datetime(cells.str.strip().str.replace(",", "."), format="ISO8601", utc=True, errors="coerce")
        if pd.notna(dates.iloc[0]):
            return (dates - dates.iloc[0]).dt.total_seconds()
    parts = cells.str.extract(r"(?:(\d+):(?=\d\d:))?(\d+):(\d\d)(?:[.,:](\d+))?\s*([AaPp][Mm])?")
    hours, minutes, seconds = parts[0].astype(float).fillna(0), parts[1].astype(float), parts[2].astype(float)
    hours = hours.where(parts[4].isna(), hours % 12 + 12 * parts[4].isin(["PM", "pm"]))
    return 3600 * hours + 60 * minutes + seconds + ("0." + parts[3].fillna("0")).astype(float)
