"""Find a table's clock among the columns that hold no readings, and turn it into seconds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.numeric_tables import LongTable
from actionbench.datamodules.imu.settings import SensorSettings
from actionbench.datamodules.imu.units import TIME, plain
from actionbench.datamodules.imu.vendors import Conventions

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
UNITS = ("s", "ms", "us", "ns")
UNIX_TIMES = 1e9, 4e9  # In seconds, the years 2001 to 2096.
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
    start: float = 0  # What it shows at the earliest row, in seconds.
    tick: float = 1  # The seconds of one count.
    about: str = ""
    is_counter: bool = False  # It counts rows or packets, and so tells no rate.


def find_clock(
    table: LongTable, columns: Sequence[tuple[str, pd.Series]], settings: SensorSettings, conventions: Conventions
) -> Clock | None:
    """The finest clock among the columns, or None if none of them could be one."""
    settings = replace(settings, rate=conventions.rate or settings.rate)
    clocks, unix_clocks, errors = [], [], []
    for heading, cells in sorted(columns, key=lambda column: plain(column[0]) not in USUAL_NAMES):
        if _is_named_clock(heading, cells):
            stated = _stated_unit(heading, conventions)
            try:
                clocks.append(_named(table, heading, cells, stated, settings))
            except (ValueError, InputError) as error:
                errors.append(error)
                if not stated and (unit := _unix_unit(cells)):
                    try:
                        unix_clocks.append(_named(table, heading, cells, unit, settings))
                    except ValueError as truer:
                        errors[-1] = truer
    if errors and not clocks and not unix_clocks:
        raise errors[0]
    if not (clocks := clocks or unix_clocks or _unnamed(columns, settings, conventions)):
        return None
    finest = max(clocks, key=lambda clock: clock.stamp_count)
    rivals = [] if plain(finest.heading) in USUAL_NAMES else [c for c in clocks if c.stamp_count == finest.stamp_count]
    for rival in rivals:
        if np.abs(rival.seconds - finest.seconds).max() > MOST_DISAGREEMENT:
            raise ValueError(f"its clocks {finest.heading!r} and {rival.heading!r} disagree. Name the right one time")
    # Each file may count its elapsed time from its own first row, but they share the date.
    dated = (c for c in (*clocks, *unix_clocks) if c.start > UNIX_TIMES[0] and c.stamp_count > finest.stamp_count / 2)
    return replace(finest, start=next(dated, finest).start)


def delay_between(first: Clock, second: Clock) -> float:
    """The seconds from one file's start to another's, also where their shared clock overflows in between."""
    delay = second.start - first.start
    for size in (*(counts * first.tick for counts in COUNTER_RANGES[1:]), DAY):
        if 0.99 * size < abs(delay) < size and max(first.start, second.start) < size:
            delay -= np.sign(delay) * size
    return round(float(delay), 6)


def clock_units(headings: Sequence[str], conventions: Conventions) -> list[str]:
    """What each heading of a clock states, which may be nothing."""
    return [_stated_unit(heading, conventions) for heading in headings if CLOCK_WORDS.search(" ".join(_words(heading)))]


def _words(heading: str) -> list[str]:
    return [plain(word) for word in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", heading) if word]


def _stated_unit(heading: str, conventions: Conventions) -> str:
    """The s of `Time (s)`, but not that of `Speed (m/s)`."""
    words = [] if "/" in heading else _words(heading)
    stated = next((word for word in reversed(words) if word in TIME), "")
    return conventions.ticks if plain(heading) == "sampletimefine" else stated


def _unix_unit(cells: pd.Series) -> str:
    """The one unit in which its numbers are dates of this century."""
    first = cells.iloc[0] if pd.api.types.is_numeric_dtype(cells) else 0
    return next((unit for unit in UNITS if UNIX_TIMES[0] < first * TIME[unit] < UNIX_TIMES[1]), "")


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


def _named(table: LongTable, heading: str, cells: pd.Series, stated: str, settings: SensorSettings) -> Clock:
    if is_text := _is_time_of_day(cells):
        seconds, origin = _parsed_times(cells)
        stamps, unit = (1e6 * seconds).round(), "us"
    else:
        stamps, unit, origin = table.numbers(heading, cells), stated or settings.time_unit, 0
        stamps = stamps.cumsum() if _is_interval(heading) else stamps
    subject = "time" if plain(heading) in USUAL_NAMES else f"time in {heading!r}"
    if not (is_known := np.isfinite(stamps.to_numpy())).all():
        raise ValueError(f"the {subject} on line {stamps.index[is_known.argmin()]} is missing, or is not a time")
    clock = _clock(heading, _unwrapped(stamps.to_numpy(), [*COUNTER_RANGES[1:], DAY / TIME[unit]]), TIME[unit])
    lateness = np.maximum.accumulate(clock.seconds) - clock.seconds
    is_far_back = lateness.max() > min(LATEST_ROW, clock.seconds.max() / 2)
    if is_far_back and not (settings.sort_rows or _is_one_run(clock.seconds)):
        steps = np.diff(clock.seconds)
        line = stamps.index[1 + np.argmax(steps < 0.9 * steps.min())]
        raise ValueError(
            f"the {subject} on line {line} is missing, or earlier than those before. If the clock started again, "
            "split the file there. If the rows are only out of order, pass dataset.sort_rows=true"
        )
    if len(stamps) > 1 and not _is_near(pace := _pace(clock.seconds), settings.rate):
        advice = "Check dataset.rate" if is_text else _unit_advice(heading, stated, pace / TIME[unit], settings.rate)
        at_rate = "" if settings.needs_clock else f", at a rate of {settings.rate:g}"
        raise ValueError(f"read as {unit}, its rows are {pace:.3g} s apart{at_rate}. {advice}")
    return replace(clock, start=clock.start + origin, about="as dates or times of day" if is_text else f"in {unit}")


def _is_near(pace: float, rate: float) -> bool:
    return 1 / MOST_RESAMPLING < pace * rate < MOST_RESAMPLING


def _unit_advice(heading: str, stated: str, counts_per_row: float, rate: float) -> str:
    if stated:
        return f"Check the unit in {heading!r}"
    fitting = [unit for unit in UNITS if _is_near(counts_per_row * TIME[unit], rate)]
    return "Pass " + " or ".join(f"dataset.time_unit={unit}" for unit in fitting) if fitting else "Check dataset.rate"


def _is_one_run(seconds: np.ndarray) -> bool:
    """Whether late rows fill the holes that they left. Those of a clock that started again fall between others."""
    written, in_order = np.diff(seconds), np.diff(np.sort(seconds))
    pace = np.median(in_order)
    is_shuffled = len(seconds) > 20 and 0.25 < np.mean(written < 0) < 0.75
    return bool((np.abs(in_order - pace) < pace / 2).all() and (is_shuffled or 0 < np.median(written) < 1.5 * pace))


def _unnamed(
    columns: Sequence[tuple[str, pd.Series]], settings: SensorSettings, conventions: Conventions
) -> list[Clock]:
    """Columns that only ever rise. A count of rows or packets ticks by the rate, which shows where some were lost."""
    rate = settings.rate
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
                counter = _clock(heading, stamps, rows / rate)
                counters.append(replace(counter, about=f"as a count of rows at {rate:g} Hz", is_counter=True))
            continue
        if plain(heading) == "packetnumber":  # The x-IMU counts its other packets too.
            continue
        unit = _stated_unit(heading, conventions) or settings.time_unit
        clock = replace(_clock(heading, stamps, TIME[unit]), about=f"in {unit}")
        if len(falls) or not 0.9 < _pace(clock.seconds) * rate < 1.1:
            raise ValueError(f"its column {heading!r} rises like a clock. Name it time if it is one, or else remove it")
        clocks.append(clock)
    return clocks or sorted(counters, key=lambda counter: counter.seconds.max())[-1:]


def _clock(heading: str, stamps: np.ndarray, scale: float) -> Clock:
    return Clock(heading, (stamps - stamps.min()) * scale, len(np.unique(stamps)), stamps.min() * scale, scale)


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


def _parsed_times(cells: pd.Series) -> tuple[pd.Series, float]:
    """Seconds and their origin, from ISO 8601 or else from the time of day, since 01/02/2024 is either of two dates."""
    if re.match(r"\d{4}-\d\d-\d\d", cells.iloc[0]):
        dates = pd.to_datetime(cells.str.strip().str.replace(",", "."), format="ISO8601", utc=True, errors="coerce")
        if pd.notna(dates.iloc[0]):
            return (dates - dates.iloc[0]).dt.total_seconds(), dates.iloc[0].timestamp()
    parts = cells.str.extract(r"(?:(\d+):(?=\d\d:))?(\d+):(\d\d)(?:[.,:](\d+))?\s*([AaPp][Mm])?")
    hours, minutes, seconds = parts[0].astype(float).fillna(0), parts[1].astype(float), parts[2].astype(float)
    hours = hours.where(parts[4].isna(), hours % 12 + 12 * parts[4].isin(["PM", "pm"]))
    return 3600 * hours + 60 * minutes + seconds + ("0." + parts[3].fillna("0")).astype(float), 0
