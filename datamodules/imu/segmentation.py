"""Cut a continuous recording into single actions, in two stages: active spans, then the movements within each."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from actionbench.datamodules.imu.signals import Signals, runs

SMOOTHING_SECONDS = 0.08
# Effort is about rad/s. A span is where it stays above the first, and counts if it reaches the second.
STIRRING, MOVING = 0.35, 1.0
# As shares of a typical action's length.
LONGEST_PAUSE, SHORTEST, LONGEST, MARGIN = 0.08, 0.15, 1.3, 0.15
JOLT_WEIGHT = 0.15


def effort(signals: Signals) -> np.ndarray:
    """The busiest sensor's rate of turn, plus its acceleration beyond the last half second's."""
    acceleration, rotation = (np.nan_to_num(vectors) for vectors in (signals.acceleration, signals.rotation))
    jolt = acceleration - gaussian_filter1d(acceleration, signals.rate / 4, axis=0)
    each = np.linalg.norm(rotation, axis=2) + JOLT_WEIGHT * np.linalg.norm(jolt, axis=2)
    return gaussian_filter1d(each.max(axis=1), SMOOTHING_SECONDS * signals.rate)


def single_actions(signals: Signals, typical_seconds: float) -> np.ndarray:
    """Rows of four steps: where an action's margin of rest starts, its start, its end, and where the margin ends."""
    typical, found = typical_seconds * signals.rate, []
    for first, last in runs(signals.is_present):
        level = effort(signals[first:last])
        spans = [part for span in active_spans(level, typical) for part in movements(level, *span, typical)]
        borders = [0, *((end + start) // 2 for (_, end), (start, _) in pairwise(spans)), len(level)]
        margin = round(MARGIN * typical)
        for (start, end), (before, after) in zip(spans, pairwise(borders), strict=False):
            found.append(first + np.array([max(before, start - margin), start, end, min(after, end + margin)]))
    return np.array(found, int).reshape(-1, 4)


def active_spans(level: np.ndarray, typical: float) -> list[tuple[int, int]]:
    """Neighbours with the shortest pauses join first, while the result is no longer than one action."""
    spans = [(start, end) for start, end in runs(level > STIRRING).tolist() if level[start:end].max() > MOVING]
    first, last = list(range(len(spans))), list(range(len(spans)))
    for pause, left in sorted((spans[i + 1][0] - spans[i][1], i) for i in range(len(spans) - 1)):
        low, high = first[left], last[left + 1]
        if pause < LONGEST_PAUSE * typical or (
            pause < 2 * MARGIN * typical and spans[high][1] - spans[low][0] < typical
        ):
            last[low], first[high] = high, low
    joined, index = [], 0
    while index < len(spans):
        joined.append((spans[index][0], spans[last[index]][1]))
        index = last[index] + 1
    return [(start, end) for start, end in joined if end - start >= SHORTEST * typical]


def movements(level: np.ndarray, start: int, end: int, typical: float) -> list[tuple[int, int]]:
    """A span that is too long for one action is cut at its calmest moments, which lie at least 2/3 of one apart."""
    if end - start <= LONGEST * typical:
        return [(start, end)]
    edge = round(typical / 2)
    calm = find_peaks(-level[start + edge : end - edge], distance=max(1, typical * 2 / 3))[0] + start + edge
    return list(pairwise([start, *calm.tolist(), end]))
