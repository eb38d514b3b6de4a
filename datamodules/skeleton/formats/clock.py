"""When each entry of a pose file happened, from its frame numbers and times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from actionbench.datamodules.skeleton.formats.joint_names import words_of
from actionbench.datamodules.skeleton.limits import MOST_FRAMES, check_limit

# Names, as `key_of` spells them.
FRAMES = tuple(
    f"{word}{end}" for word in ("frame", "image") for end in ("", "id", "idx", "index", "number", "num", "no", "name")
)
RATES = ("fps", "framerate", "videofps")
TIMES = {"time", "times", "timestamp", "timestamps", "t", "ts", "datetime", "elapsed"}
FILLERS = {"frame", "video", "pos", "stamp", "in"}
UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "microseconds"), 1e-6),
    "ns": 1e-9,
}
SLOWEST, FASTEST = 1, 480  # Rates that tell a time's unit. They are under a thousand times apart, so one unit fits.
GAP = 1.75  # A step this many times the usual one has skipped a frame.
ROUNDING, DRIFT = 1 / 3, 3  # How many frames a time may lie from an even clock.


@dataclass(frozen=True)
class Clock:
    frames: np.ndarray  # Of each entry, from 0.
    fps: float | None

    @property
    def count(self) -> int:
        return int(self.frames.max(initial=-1)) + 1


@lru_cache(1024)
def is_time(name: str) -> bool:
    words = set(words_of(name)) - FILLERS
    return bool(words) and words <= {*TIMES, *UNITS}


def seconds_of(name: str, cells: Sequence[Any], numbers: np.ndarray | None) -> np.ndarray | None:
    """A column of times in the unit that its name gives, or else its steps. None if it only counts frames."""
    times = pd.Series(cells)
    if times.hasnans:
        raise ValueError(f"a frame lacks its {name}")
    if not pd.api.types.is_numeric_dtype(times):
        return _written_seconds(name, times.astype(str))
    values = times.to_numpy(float)
    if unit := next((UNITS[word] for word in words_of(name) if word in UNITS), None):
        return values * unit
    span = np.ptp(values)
    step = span / np.ptp(numbers) if numbers is not None and np.ptp(numbers) else np.diff(np.unique(values))
    if not span or (step := np.median(step)) == 1:
        return None
    if not (fitting := [unit for unit in UNITS.values() if SLOWEST < 1 / (step * unit) <= FASTEST]):
        raise ValueError(f"its {name} takes steps of {step:g}, in no clear unit. Name it time_s or time_ms")
    return values * fitting[0]


def _written_seconds(name: str, times: pd.Series) -> np.ndarray:
    """From 0:01:15.5, or a date and time."""
    if times.str.fullmatch(r"\d+:\d\d:\d\d(\.\d+)?").all():
        return pd.to_timedelta(times).dt.total_seconds().to_numpy()
    dates = pd.to_datetime(times, format="ISO8601", errors="coerce", utc=True)
    if dates.hasnans:
        raise ValueError(f"the {name} {times[dates.isna()].iloc[0]!r} is neither a number, h:mm:ss nor an ISO date")
    return (dates - dates.min()).dt.total_seconds().to_numpy()


def rate_of(value: Any) -> float | None:
    """A stated rate. OpenCV gives 0 for one that it does not know."""
    if value is None or not (rate := float(np.asarray(value).item())):
        return None
    if not 0 < rate < 1e5:
        raise ValueError(f"it states a rate of {rate:g} frames a second")
    return rate


def numbers_in(names: Sequence[str]) -> np.ndarray | None:
    """The one number that differs between names such as cam2_0017.jpg, if there is just one."""
    codes, distinct = pd.factorize(pd.Series(names, dtype=object))
    if len({re.sub(r"\d+", "", name) for name in distinct}) > 1:
        return None
    if len(distinct) == 1:
        return np.zeros(len(names))
    columns = zip(*(re.findall(r"\d+", name) for name in distinct), strict=False)
    if len(varying := [column for column in columns if len(set(column)) > 1]) != 1:
        return None
    if len(np.unique(numbers := np.array(varying[0], float))) < len(numbers):
        raise ValueError("two of its frames have the same number")
    return numbers[codes]


def frame_numbers(cells: Sequence[Any]) -> np.ndarray:
    """From numbers, or from the names of pictures."""
    values = pd.Series(cells)
    if values.hasnans:
        raise ValueError("some of its frames have no number")
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(float)
    if (numbers := numbers_in(values.astype(str).tolist())) is None:
        raise ValueError(
            f"{values.iloc[0]} to {values.iloc[-1]} are not the numbered frames of one video. Give each its own file"
        )
    return numbers


def clock_of(numbers: np.ndarray | None, seconds: np.ndarray | None, count: int, stated: float | None = None) -> Clock:
    """For `count` entries in any order, of which several may share a frame. With no clock, each is the next frame."""
    if numbers is not None and (wrong := (numbers != np.round(numbers)) | (numbers < 0)).any():
        raise ValueError(f"the frame {numbers[wrong][0]:g} is not a whole number from 0 up")
    given = numbers if numbers is not None else seconds if seconds is not None else np.arange(count)
    distinct, firsts, entry_of = np.unique(given, return_index=True, return_inverse=True)
    frames, fps = distinct if numbers is not None else np.arange(len(distinct)), stated
    if seconds is not None and len(frames) > 1:
        if (np.diff(times := seconds[firsts]) < 0).any():
            raise ValueError("its times run backwards as its frames go on")
        if np.median(np.diff(times)) > 0:  # Times in whole seconds tell no rate.
            frames, fps = _timed(frames, times, stated)
            frames += 0 if numbers is not None else max(0, round(times[0] * fps))
    if len(frames):
        # Numbers may count from 1, or on from a longer video. Any other late start is frames with nobody in them.
        frames = frames - (frames[0] if frames[0] == 1 or frames[0] > frames[-1] - frames[0] else 0)
        check_limit(frames[-1] + 1, MOST_FRAMES, "frames")
    return Clock(frames.astype(int)[entry_of], fps)


def _timed(frames: np.ndarray, times: np.ndarray, stated: float | None) -> tuple[np.ndarray, float]:
    """The frames with those that the times skip, and their rate."""
    counts, seconds, elapsed = np.diff(frames), np.diff(times), times - times[0]
    steps = seconds / counts
    is_gap = steps > GAP * np.median(steps)
    usual = seconds[~is_gap].sum() / counts[~is_gap].sum()
    since = np.concatenate([[0], np.where(is_gap, np.round(seconds / usual), counts).cumsum()])
    rate = since[-1] / elapsed[-1]
    # Times are rounded, so a round rate that fits them wins.
    for candidate, most in (stated, ROUNDING), (round(rate), ROUNDING), (rate, DRIFT):
        if candidate and np.abs(since - elapsed * candidate).max() < most:
            return frames[0] + since, float(candidate)
    # A webcam slows down and speeds up. At its fast rate, each frame finds a place of its own near its time.
    rate, turns = 1 / np.quantile(steps[steps > 0], 0.1), np.arange(len(frames))
    return frames[0] + np.maximum.accumulate(np.round(elapsed * rate) - turns) + turns, float(rate)
