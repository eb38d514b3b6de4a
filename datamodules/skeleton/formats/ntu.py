"""NTU RGB+D's .skeleton text: per frame a count of bodies, and per body a line with its id, then its joints."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from actionbench.datamodules.skeleton.layout import Layout

JOINTS = 25
NEWLINE, SPACE = b"\n "
# x, y and z are the first three of a joint's twelve numbers, and lie within this many bytes.
USUAL_WIDTH = 40


def read(path: Path, layout: Layout) -> np.ndarray:
    """One body per id, so that it is the same person in every frame."""
    text = path.read_bytes().rstrip() + b"\n"
    characters = np.frombuffer(text, np.uint8)
    starts = np.concatenate([[0], np.flatnonzero(characters == NEWLINE) + 1])
    frames, found = _bodies(text, starts)
    if not found:
        return np.zeros((0, frames, JOINTS, 3), np.float32)
    body, frame, first_line = np.array(found).T
    lines = (first_line[:, None] + np.arange(JOINTS)).ravel()
    joints = np.full((body.max() + 1, frames, JOINTS, 3), np.nan, np.float32)
    joints[body, frame] = _coordinates(characters, starts[lines], starts[lines + 1]).reshape(-1, JOINTS, 3)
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
        if edges[line + 1] != len(text):
            raise ValueError
    except IndexError:
        raise ValueError("it stops before its last frame") from None
    except ValueError:
        raise ValueError(f"line {line + 1} does not fit the counts of frames, bodies and {JOINTS} joints") from None
    return frames, found


def _coordinates(characters: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Only the start of each line reaches the parser, which makes it three times as fast."""
    if (ends - starts).min() >= USUAL_WIDTH:
        heads = sliding_window_view(characters, USUAL_WIDTH)[starts]
        if np.einsum("ij->i", (heads == SPACE).view(np.uint8)).min() >= 3:
            return _parse(heads.view(f"S{USUAL_WIDTH}").ravel().tolist())
    return _parse([characters[start:end].tobytes() for start, end in zip(starts, ends, strict=True)])


def _parse(lines: list[bytes]) -> np.ndarray:
    return np.loadtxt(lines, np.float32, comments=None, usecols=(0, 1, 2), encoding="latin-1")
