"""Find clips that show the same moment, though re-encoded, resized, mirrored or recropped.

Colours propose candidates, since neither a crop nor a mirror changes them much. A candidate is a copy if, once
the two pictures are laid over each other, both the scene and what moves in it agree. The second condition
keeps apart different actions in front of one fixed camera.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from actionbench.datamodules.caching.cache import Progress, Rows
from actionbench.datamodules.caching.threads import interleave
from actionbench.datamodules.video.neighbours import nearest_pairs
from actionbench.datamodules.video.summaries import SKETCH_SIZE as SIZE

CANDIDATES = 4
# The middle of one picture, as a share of its side, is looked for in windows of these sizes in the other.
MIDDLE, WINDOWS, CELLS = 0.625, (0.31, 0.37, 0.44, 0.52, 0.625, 0.74), 8
# Correlations: of the best window, and after exact alignment of the scene and of the motion.
ROUGH_MATCH, SCENE_MATCH, MOTION_MATCH = 0.75, 0.95, 0.9
# In grey levels. A blank scene proves nothing, and a change this small is compression noise.
FAINTEST_SCENE, FAINTEST_MOTION = 1.5, 1.5
STILL_GAP = 8  # Where nothing moves in either clip, they are copies if no pixel differs by this much.
SCENE_GAP = 0.25
LEAST_OVERLAP = 0.4
READ_AT_ONCE = 4096
VERSION = 1  # Raise it when other pairs would be found.


def find_copies(sketches: Rows, count: int, progress: Progress) -> list[tuple[int, int]]:
    """Pairs of positions. `sketches` fetches the Sketch view of some positions."""
    candidates = defaultdict(list)
    for one, other in sorted(_similar_colours(sketches, count)):
        candidates[one].append(other)
        candidates[other].append(one)

    def copies_of(position: int) -> Iterator[list[tuple[int, int]]]:
        others = candidates[position]
        grey = sketches(np.array([position, *others]))["grey"].astype(np.float32)
        yield [(min(position, others[i]), max(position, others[i])) for i in _found_in(grey[0], grey[1:])]

    pairs = set()
    for done, found in enumerate(interleave(copies_of, list(candidates)), 1):
        pairs.update(found)
        progress(done, len(candidates))
    return sorted(pairs)


def _similar_colours(sketches: Rows, count: int) -> set[tuple[int, int]]:
    """Neighbours by their colours, and by how those change, which a fixed backdrop has no part in."""
    chunks = np.split(np.arange(count), range(READ_AT_ONCE, count, READ_AT_ONCE))
    colours = np.concatenate([np.sqrt(sketches(chunk)["colours"] + 1e-4) for chunk in chunks])
    steady = colours.mean(axis=1)
    colours -= steady[:, None]
    return nearest_pairs(_unit(steady), CANDIDATES) | nearest_pairs(_unit(colours.reshape(count, -1)), CANDIDATES)


def _found_in(host: np.ndarray, guests: np.ndarray) -> Iterator[int]:
    """Look for the middle of each guest, and of its mirror image, in the host."""
    spans, weights = _windows(WINDOWS)
    middle = _shrinking(SIZE * (1 - MIDDLE) / 2, SIZE * MIDDLE)
    windows = (weights @ host.mean(axis=0) @ weights.T).reshape(len(spans), CELLS, len(spans), CELLS)
    windows = windows.swapaxes(1, 2).reshape(-1, CELLS**2)
    both_ways = np.concatenate([guests, guests[..., ::-1]])
    wanted = (middle @ both_ways.mean(axis=1) @ middle.T).reshape(-1, CELLS**2)
    scores = _centred_unit(wanted) @ _centred_unit(windows).T
    for index in np.flatnonzero(scores.max(axis=1) >= ROUGH_MATCH):
        (top, height), (left, width) = (spans[i] for i in divmod(scores[index].argmax(), len(spans)))
        warp = np.zeros((2, 3), np.float32)
        for axis, (start, length) in enumerate(((left, width), (top, height))):
            warp[axis, axis] = length / (SIZE * MIDDLE)
            warp[axis, 2] = start + length / 2 - 0.5 - warp[axis, axis] * (SIZE - 1) / 2
        if _is_copy(host, both_ways[index], warp):
            yield int(index) % len(guests)


def _is_copy(host: np.ndarray, guest: np.ndarray, warp: np.ndarray) -> bool:
    # Phases become channels, and the guest is blurred to the detail that the host has of it.
    host = cv2.GaussianBlur(np.ascontiguousarray(host.transpose(1, 2, 0)), (0, 0), 0.6)
    guest = cv2.GaussianBlur(np.ascontiguousarray(guest.transpose(1, 2, 0)), (0, 0), 0.75 / min(1, warp[0, 0]))
    try:
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-3)
        pictures, everywhere = (guest.mean(axis=2), host.mean(axis=2)), np.ones((SIZE, SIZE), np.uint8)
        warp = cv2.findTransformECC(*pictures, warp, cv2.MOTION_AFFINE, stop, everywhere, 1)[1]
    except cv2.error:  # It found no alignment.
        return False
    if max(abs(warp[0, 1]), abs(warp[1, 0])) > 0.06:  # A crop neither turns nor shears.
        return False
    x, y = np.einsum("ij,jhw->ihw", warp, [*np.indices((SIZE, SIZE))[::-1], np.ones((SIZE, SIZE))])
    shared = (np.minimum(x, y) > 0.5) & (np.maximum(x, y) < SIZE - 1.5)
    if shared.mean() < LEAST_OVERLAP:
        return False
    laid_over = cv2.warpAffine(host, warp, (SIZE, SIZE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    pixels = np.stack([laid_over[shared], guest[shared]])
    scenes = pixels.mean(axis=2)
    motions = pixels - scenes[..., None]
    energy = np.abs(motions).sum(axis=(0, 2))
    background = scenes[:, energy <= np.quantile(energy, 0.6)]
    if background.std(axis=1).min() < FAINTEST_SCENE or _correlation(background) < SCENE_MATCH:
        return False
    # One bright patch can carry a correlation alone, so the typical pixel must agree too.
    if _deviation(background[0] - background[1]) > 0.5 + SCENE_GAP * _deviation(background[0]):
        return False
    if np.abs(motions).max() < FAINTEST_MOTION:
        return bool(np.abs(scenes[0] - scenes[1]).max() < STILL_GAP)
    return _correlation(motions) >= MOTION_MATCH


@cache
def _windows(sizes: tuple[float, ...]) -> tuple[list[tuple[float, float]], np.ndarray]:
    """Each window's start and length along one axis, and a matrix that shrinks all of them to CELLS values."""
    spans = [
        (float(start), SIZE * size)
        for size in sizes
        for start in np.linspace(0, SIZE * (1 - size), 1 + 2 * round(4 * (1 - size) / size))
    ]
    return spans, np.vstack([_shrinking(*span) for span in spans])


def _shrinking(start: float, length: float) -> np.ndarray:
    middles = start + (np.arange(CELLS) + 0.5) * length / CELLS
    weights = np.maximum(0, 1 - np.abs(np.arange(SIZE) + 0.5 - middles[:, None]) / (1.5 * length / CELLS))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _deviation(values: np.ndarray) -> float:
    return float(np.median(np.abs(values - np.median(values))))


def _correlation(pair: np.ndarray) -> float:
    one, other = _centred_unit(pair.reshape(2, -1))
    return float(one @ other)


def _centred_unit(rows: np.ndarray) -> np.ndarray:
    return _unit(rows - rows.mean(axis=1, keepdims=True))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + np.float32(1e-6))
