"""From rows at any times to even steps."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from actionbench.datamodules.imu.clock import MOST_RESAMPLING

# Both count each sensor's steps.
MOST_STEPS = 50_000_000
MOST_STEPS_WITHOUT_ROWS = 2_000_000


def resampled(times: np.ndarray, values: np.ndarray, rate: float, longest_gap: float) -> np.ndarray:
    """(rows, sensors, channels) at rising times, as steps of 1 / rate from the first. A long gap is NaN.

    Each channel comes from the rows that have it, since loggers give each sensor's readings separate rows.
    """
    channels = values.reshape(len(values), -1).T
    known = {number: rows for number, channel in enumerate(channels) if (rows := np.isfinite(channel)).any()}
    has_packets = not np.diff(times).all()
    moments = {
        n: spread(times[rows]) if has_packets else times if rows.all() else times[rows] for n, rows in known.items()
    }
    first = min((at[0] for at in moments.values()), default=0) if has_packets else 0
    last = max([times[-1], *(at[-1] for at in moments.values())])
    _refuse_too_long(last - first, rate, *values.shape[:2])

    ticks = np.arange(int((last - first) * rate + 1e-3) + 1) / rate
    even = np.full((len(ticks), len(channels)), np.nan)
    for number, rows in known.items():
        at, readings = moments[number] - first, channels[number][rows]
        edges = np.concatenate([[0], at, ticks[-1:]])
        gaps = np.flatnonzero(np.diff(edges) > max(longest_gap, 1.5 / rate))
        if (width := round(len(at) / len(ticks))) > 1:  # Averaged first, so that nothing aliases.
            at, readings = (_averaged(series, width, gaps) for series in (at, readings))
        even[:, number] = np.interp(ticks, at, readings)
        for start, end in zip(edges[gaps], edges[gaps + 1], strict=True):
            even[np.searchsorted(ticks, start, "right") : np.searchsorted(ticks, end), number] = np.nan
    return even.reshape(len(ticks), *values.shape[1:])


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
