"""NTU RGB+D's .skeleton text: per frame a count of bodies, and per body a line with its id, then its joints."""

from pathlib import Path

import numpy as np

from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.limits import check_shape, text_bytes

JOINTS = 25


def read(path: Path, layout: Layout) -> np.ndarray:
    """One body per id, so that it is the same person in every frame."""
    from actionbench.datamodules.skeleton.formats.numbers import leading_numbers  # Slow to import.

    text = text_bytes(path)
    characters = np.frombuffer(text, np.uint8)
    starts = np.concatenate([[0], np.flatnonzero(characters == ord("\n")) + 1, [len(text)]])
    frames, found = _bodies(text, starts)
    if not found:
        return np.zeros((0, frames, JOINTS, 3), np.float32)
    body, frame, first_line = np.array(found).T
    lines = (first_line[:, None] + np.arange(JOINTS)).ravel()
    check_shape(shape := (int(body.max()) + 1, frames, JOINTS, 3))
    joints = np.full(shape, np.nan, np.float32)
    places, is_number = leading_numbers(characters, starts[lines], 3)
    if not is_number.all():
        raise ValueError(f"line {lines[is_number.argmin()] + 1} does not start with a joint's x, y and z")
    joints[body, frame] = places.reshape(-1, JOINTS, 3)
    return joints


def _bodies(text: bytes, starts: np.ndarray) -> tuple[int, list[tuple[int, int, int]]]:
    """The frame count, and each sighting's body, frame and first joint line."""
    edges, line = starts.tolist(), 0
    ids: dict[bytes, int] = {}
    found = []
    try:
        frames = int(text[: edges[1]])
        for frame in range(frames):
            line += 1
            for _ in range(int(text[edges[line] : edges[line + 1]])):
                # As bytes, since a float would merge these 17-digit ids.
                name = text[edges[line + 1] : edges[line + 2]].partition(b" ")[0]
                line += 2
                if int(text[edges[line] : edges[line + 1]]) != JOINTS:
                    raise ValueError
                found.append((ids.setdefault(name, len(ids)), frame, line + 1))
                line += JOINTS
        if edges[line] == len(text) or text[edges[line + 1] :].strip():
            raise ValueError
    except IndexError, ValueError:
        if line + 1 >= len(edges) or edges[line] == len(text):
            raise ValueError("it stops before its last frame") from None
        raise ValueError(f"line {line + 1} does not fit the counts of frames, bodies and {JOINTS} joints") from None
    return frames, found
