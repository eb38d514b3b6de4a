"""Keep each person in one place of the array, where a detector lists people in any order."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from actionbench.datamodules.skeleton.poses import is_seen

# People have changed places when another body is this many times nearer, and by this share of a body's size.
NEARER, MARGIN = 2, 0.03
FASTEST = 0.5  # In body sizes per frame. A longer step is another person, and says nothing of velocity.
UNMATCHED = 1e9


def change_places(bodies: np.ndarray) -> bool:
    """Whether someone clearly goes on in another's place. People who cross or stand close do not."""
    if len(bodies) < 2 or len(frames := np.flatnonzero(is_seen(bodies).any(axis=0))) < 2:
        return False
    before, after = bodies[:, frames[:-1]], bodies[:, frames[1:]]
    steps = _distance(before, after)
    suspect = np.zeros(len(frames) - 1, bool)
    for shift in range(1, len(bodies)):
        across = NEARER * _distance(before, np.roll(after, shift, axis=0))
        suspect |= _is_nearer(across, steps, np.roll(steps, shift, axis=0)).any(axis=0)
    if not suspect.any():
        return False
    margin = MARGIN * _size(bodies)
    for step in np.flatnonzero(suspect):
        # Two who pass each other end where the other began, but that is where they were heading.
        first = step - 1 if step else min(1, len(frames) - 2)
        velocity = _shift(before[:, first], after[:, first]) / (frames[first + 1] - frames[first])
        expected = before[:, step] + velocity * (frames[step + 1] - frames[step])
        staying = np.minimum(steps[:, step], _distance(expected, after[:, step]) if first != step else np.inf)
        across = NEARER * _distance(before[:, None, step], after[:, step]) + margin
        if _is_nearer(across, staying[:, None], staying).any():
            return True
    return False


def follow(bodies: np.ndarray) -> np.ndarray:
    """Match the people of each frame with the bodies that were heading for the nearest places."""
    seen = is_seen(bodies)
    if len(bodies) < 2 or not seen.any():
        return bodies
    followed, latest = np.full_like(bodies, np.nan), np.full_like(bodies[:, 0], np.nan)
    velocity, fastest = np.zeros_like(latest[:, :1]), FASTEST * _size(bodies)
    last_seen = np.zeros((len(bodies), 1, 1))
    for frame in np.flatnonzero(seen.any(axis=0)):
        people, elapsed = bodies[seen[:, frame], frame], np.maximum(frame - last_seen, 1)
        # A body that was lost may have stopped, or gone on.
        heading = _distance(people[:, None], latest + velocity * elapsed)
        stopped = np.where(elapsed[:, 0, 0] > 1, _distance(people[:, None], latest), UNMATCHED)
        person, body = linear_sum_assignment(np.minimum(heading, stopped).clip(max=UNMATCHED))
        followed[body, frame] = people = people[person]
        moved = _shift(latest[body], people) / elapsed[body]
        velocity[body] = np.where(np.linalg.norm(moved, axis=-1, keepdims=True) < fastest, moved, 0)
        latest[body], last_seen[body] = np.where(np.isnan(people), latest[body], people), frame
    return followed


def _is_nearer(across: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Where going from one place of the array to another beats the step within either."""
    staying = np.minimum(first, second)
    return np.isfinite(staying) & (across < staying)


def _distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The mean over the joints that both bodies have. Infinite where they share none."""
    moves = first - second
    gaps = np.sqrt(np.einsum("...i,...i", moves, moves))
    shared = np.count_nonzero(np.isfinite(gaps), axis=-1)
    return np.where(shared, np.fmax(gaps, 0).sum(axis=-1) / np.maximum(shared, 1), np.inf)


def _shift(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each body's mean displacement, as (bodies, 1, coordinates)."""
    moves = second - first
    return np.nansum(moves, axis=1, keepdims=True) / np.isfinite(moves).sum(axis=1, keepdims=True).clip(1)


def _size(bodies: np.ndarray) -> float:
    """The longest side of a typical body."""
    found = bodies[is_seen(bodies)]
    some = found[:: 1 + len(found) // 16]
    return float(np.median((np.fmax.reduce(some, axis=1) - np.fmin.reduce(some, axis=1)).max(axis=1)))
