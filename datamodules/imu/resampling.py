"""From rows at any times to even steps."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from actionbench.datamodules.imu.clock import MOST_RESAMPLING
from actionbench.datamodules.imu.settings import SensorSettings

# Both count each sensor's steps.
MOST_STEPS = 50_000_000
MOST_STEPS_WITHOUT_ROWS = 2_000_000


@dataclass(frozen=True)
class Steps:
    """When the first one is, and how many there are."""

    start: float
    count: int


def resampled(
    times: np.ndarray, values: np.ndarray, settings: SensorSettings, steps: Steps | None = None
) -> tuple[np.ndarray, Steps]:
    """(rows, sensors, channels) at rising times, as steps of 1 / rate: by default, from the first. A long gap is NaN.

    Each channel comes from the rows that have it, since loggers give each sensor's readings separate rows.
    """
    rate, longest_gap = settings.rate, settings.longest_gap
    channels = values.reshape(len(values), -1).T
    known = {number: rows for number, channel in enumerate(channels) if (rows := np.isfinite(channel)).any()}
    has_packets = not np.diff(times).all()
    moments = {
        n: spread(times[rows]) if has_packets else times if rows.all() else times[rows] for n, rows in known.items()
    }
    first = min((at[0] for at in moments.values()), default=0) if has_packets else times[0]
    last = max([times[-1], *(at[-1] for at in moments.values())])
    spanned = int((last - first) * rate + 1e-3) + 1
    margin = 1e-9 if steps else 0  # A gap at either end of another file's steps takes in the outermost one.
    if not steps:
        _refuse_too_long(last - first, rate, len(values), len(settings.sensors))
        steps = Steps(first, spanned)

    ticks = np.arange(steps.count) / rate
    even = np.full((len(ticks), len(channels)), np.nan)
    for number, rows in known.items():
        at, readings = moments[number] - steps.start, channels[number][rows]
        edges = np.concatenate([[-margin], at, ticks[-1:] + margin])
        gaps = np.flatnonzero(np.diff(edges) > max(longest_gap, 1.5 / rate))
        if (width := round(len(at) / spanned)) > 1:  # Averaged first, so that nothing aliases.
            at, readings = (_averaged(series, width, gaps) for series in (at, readings))
        even[:, number] = np.interp(ticks, at, readings)
        for start, end in zip(edges[gaps], edges[gaps + 1], strict=True):
            even[np.searchsorted(ticks, start, "right") : np.searchsorted(ticks, end), number] = np.nan
    return even.reshape(len(ticks), *values.shape[1:]), steps


def _averaged(series: np.ndarray, width: int, gaps: np.ndarray) -> np.ndarray:
    return np.concatenate([uniform_filter1d(part, width, mode="nearest") for part in np.split(series, gaps)])


def spread(times: np.ndarray) -> np.ndarray:
    """Spread readings that share a stamp up to the next one, or at the usual pace where a gap or the end follows."""
    stamps, firsts, counts = np.unique(times, return_index=True, return_counts=True)
    if len(stamps) in (1, len(times)):
        return times
    paces = np.diff(stamps) / counts[:-1]
    # A clock of whole seconds starts within one, so its first stamp has only that second's last rows.
    is_late = (
        len(stamps) > 2
        and counts[0] < np.median(counts[1:-1])
        and stamps[1] - stamps[0] < 1.5 * np.diff(stamps[1:]).min()
    )
    usual = np.median(paces[int(is_late) :])
    paces = np.append(np.where(paces > 1.5 * usual, usual, paces), usual)
    moments = times + (np.arange(len(times)) - np.repeat(firsts, counts)) * np.repeat(paces, counts)
    if is_late:
        moments[: counts[0]] = stamps[1] - usual * np.arange(counts[0], 0, -1)
    return moments


def _refuse_too_long(seconds: float, rate: float, rows: int, sensors: int) -> None:
    most = min(MOST_STEPS // sensors, MOST_STEPS_WITHOUT_ROWS // sensors + MOST_RESAMPLING * rows)
    if seconds * rate > most:
        raise ValueError(
            f"its times span {seconds:,.0f} s, and the limit for {rows:,} rows is {most:,} steps at its rate. "
            "Look for a stray time, or split the file"
        )
