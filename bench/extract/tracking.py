"""Link detections into people, and pick the one who acts. Boxes are left, top, right and bottom."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

LONGEST_OCCLUSION = 1.0  # Seconds.
# A box joins a track if its centre is within this many of its heights of the expected one, size differences included.
FARTHEST = 0.9
SAME_PERSON_OVERLAP = 0.7
BRIEFEST = 0.3  # As a share of the frames that were searched.


@dataclass(frozen=True)
class Sighting:
    time: float
    people: np.ndarray
    balls: np.ndarray


@dataclass(eq=False)
class Track:
    times: list[float] = field(default_factory=list)
    boxes: list[np.ndarray] = field(default_factory=list)

    def expected(self, time: float) -> np.ndarray:
        """Where its recent pace takes it."""
        first = max(0, len(self.times) - 3)
        pace = (_centre(self.boxes[-1]) - _centre(self.boxes[first])) / (self.times[-1] - self.times[first] or 1)
        return self.boxes[-1] + np.tile(pace, 2) * (time - self.times[-1])

    def at(self, times: np.ndarray) -> np.ndarray:
        """Straight through occlusions, and held before the first and after the last sighting."""
        return np.stack([np.interp(times, self.times, edge) for edge in np.transpose(self.boxes)], axis=1)


def follow(sightings: Sequence[Sighting]) -> list[Track]:
    """The people who stay for a while, or else the one who stays longest."""
    tracks: list[Track] = []
    for sighting in sightings:
        boxes = _without_doubles(sighting.people)
        recent = [track for track in tracks if sighting.time - track.times[-1] <= LONGEST_OCCLUSION]
        costs = np.array([[_distance(t.expected(sighting.time), box) for t in recent] for box in boxes])
        pairs = zip(*linear_sum_assignment(costs.clip(max=FARTHEST)), strict=True) if costs.size else ()
        owners = {box: recent[track] for box, track in pairs if costs[box, track] < FARTHEST}
        for number, box in enumerate(boxes):
            if not (track := owners.get(number)):
                tracks.append(track := Track())
            track.times.append(sighting.time)
            track.boxes.append(box)
    lasting = [track for track in tracks if len(track.times) >= BRIEFEST * len(sightings)]
    return lasting or sorted(tracks, key=lambda track: -len(track.times))[:1]


def shooter(tracks: Sequence[Track], sightings: Sequence[Sighting], width: float) -> Track:
    """The person who is large, long in view, near the middle, changing shape and, above all, at the ball."""
    holders = []
    for sighting in sightings:
        boxes = np.concatenate([track.at(np.array([sighting.time])) for track in tracks])
        for ball in _centre(sighting.balls):
            gaps = np.linalg.norm(ball - _centre(boxes), axis=1)
            if gaps.min() < np.ptp(boxes[gaps.argmin(), 1::2]):
                holders.append(tracks[gaps.argmin()])

    def prominence(track: Track) -> float:
        boxes = np.array(track.boxes)
        sides = boxes[:, 2:] - boxes[:, :2]
        height = np.median(sides[:, 1])
        has_ball = holders.count(track) / max(1, len(holders))
        off_centre = abs(np.median(_centre(boxes)[:, 0]) / width - 0.5)
        liveliness = min(1.0, 3 * np.log(sides[:, 0] / sides[:, 1]).std())
        return len(boxes) * np.sqrt(height) * (1 - off_centre) * (1 + liveliness) * (1 + 3 * has_ball)

    return max(tracks, key=prominence)


def _centre(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def _distance(one: np.ndarray, other: np.ndarray) -> float:
    heights = one[3] - one[1], other[3] - other[1]
    return float(np.linalg.norm(_centre(one) - _centre(other)) / max(heights) + abs(np.log(heights[0] / heights[1])))


def _without_doubles(boxes: np.ndarray) -> list[np.ndarray]:
    """Detectors without suppression report some people twice."""

    def overlap(one: np.ndarray, other: np.ndarray) -> float:
        shared = (np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).clip(0).prod()
        return shared / ((one[2:] - one[:2]).prod() + (other[2:] - other[:2]).prod() - shared)

    kept: list[np.ndarray] = []
    for box in boxes:
        if (box[2:] > box[:2]).all() and all(overlap(box, other) < SAME_PERSON_OVERLAP for other in kept):
            kept.append(box)
    return kept
