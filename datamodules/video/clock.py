"""Turn a stream's timestamps into the times at which a player shows its frames. All times are seconds."""

from itertools import pairwise

import numpy as np

# In a stream whose clock may jump, FFmpeg too takes a longer step for a jump and a shorter one for lost signal.
JUMP_SECONDS = 10
# A stated duration within this factor of the gap before it is only jitter or rounding.
JITTER = 1.5
# A gap this many times as long as those before it is a pause, and not a new frame rate.
PAUSE = 4


def usual_gap(stamps: np.ndarray, nominal_gap: float) -> float:
    """The median time between frames."""
    gaps = np.diff(np.unique(stamps[np.isfinite(stamps)]))
    return float(np.median(gaps)) if len(gaps) else nominal_gap


def jumps(clock: np.ndarray, gap: float) -> np.ndarray:
    """Whether the clock, read in decoding order, was reset at each packet."""
    steps = np.diff(clock, prepend=clock[0])
    return (steps < 0) | (steps > max(JUMP_SECONDS, PAUSE * gap))


def join_pieces(pts: np.ndarray, dts: np.ndarray, is_key: np.ndarray, may_jump: bool, gap: float) -> np.ndarray:
    """Shift the timestamps after each reset of the clock, so that they follow on from those before."""
    # A key frame is shown after all that was stored before it, in any container.
    resets = is_key & (np.diff(pts, prepend=pts[0]) < 0)
    if may_jump:
        resets |= jumps(dts, gap)
    joined, edges = pts.copy(), [0, *np.flatnonzero(resets), len(pts)]
    shift, latest = 0.0, pts[: edges[1]].max()
    for start, stop in pairwise(edges[1:]):
        piece = pts[start:stop]
        if is_key[start]:
            shift = latest + gap - piece.min()
        else:
            shift += dts[start - 1] + gap - dts[start]
        joined[start:stop] = piece + shift
        latest = max(latest, piece.max() + shift)
    return joined


def decoding_times(dts: np.ndarray, may_jump: bool, nominal_gap: float) -> np.ndarray:
    """Times from a clock that runs in decoding order, and may have holes and resets."""
    known = np.flatnonzero(np.isfinite(dts))
    if len(known) < 2:
        return np.arange(len(dts)) * nominal_gap
    counts, steps = np.diff(known), np.diff(dts[known])
    gap = float(np.median((steps / counts)[steps > 0])) if (steps > 0).any() else nominal_gap
    resets = jumps(dts[known], gap)[1:] if may_jump else steps < 0
    times = dts[known] + np.append(0, np.cumsum(np.where(resets, counts * gap - steps, 0)))
    return _fill(known, times, len(dts), gap)


def spread_repeats(stamps: np.ndarray, gap: float) -> np.ndarray:
    """Frames that share a timestamp share the time until the next one."""
    distinct, firsts = np.unique(stamps, return_index=True)
    return _fill(firsts, distinct, len(stamps), gap)


def _fill(known: np.ndarray, times: np.ndarray, count: int, gap: float) -> np.ndarray:
    numbers = np.arange(count)
    return np.interp(numbers, known, times) + gap * (numbers - numbers.clip(known[0], known[-1]))


def last_duration(times: np.ndarray, stated: float, is_exact: bool, nominal_gap: float) -> float:
    """How long the last frame stays. Many writers state a nominal duration or one tick, so a short one is doubted."""
    gaps = np.diff(times)
    if not len(gaps):
        return stated if stated > JITTER * nominal_gap else nominal_gap
    before = float(gaps[-1])
    if stated > JITTER * before or (is_exact and 0 < stated < before / JITTER):
        return stated
    recent = float(np.median(gaps[-6:-1])) if len(gaps) > 1 else before
    return recent if before > PAUSE * recent else before
