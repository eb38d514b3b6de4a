"""A long table with a row per game, frame, player and joint. A sample's part is one player's window of frames."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import suggest
from actionbench.datamodules.manifest import refuse_lookalikes
from actionbench.datamodules.numeric_tables import read_chunks
from actionbench.datamodules.skeleton.layout import Layout, plain

KEYS = ["game", "player", "frame"]


def window(game: str, player: str, first: int, last: int) -> str:
    return json.dumps({"game": game, "player": player, "frames": [first, last]}, ensure_ascii=False)


def reader(path: Path, sources: Sequence[Source], layout: Layout) -> Callable[[str], np.ndarray]:
    """Reads the table once, in pieces, and keeps only the frames that the windows need."""
    windows = pd.DataFrame([json.loads(source.part) for source in sources])
    windows["frame"] = [range(first, last + 1) for first, last in windows["frames"]]
    frames = windows.explode("frame").astype({"frame": float})
    places, needed = pd.MultiIndex.from_frame(frames[KEYS]).factorize()
    axes = list("xyz"[: layout.dimensions])
    joints = np.full((len(needed), len(layout.joints), len(axes)), np.nan, np.float32)
    filled = np.zeros(joints.shape[:2], bool)

    for rows in read_chunks(path, text=["game", "player", "joint"], numbers=["frame", *axes]):
        for key in KEYS[:2]:
            wanted = [(name, "an event") for name in windows[key].unique()]
            firsts = rows[key].dropna().drop_duplicates().items()
            refuse_lookalikes(key, [*wanted, *((name, f"{path}, line {line}") for line, name in firsts)])
        frame = needed.get_indexer(pd.MultiIndex.from_frame(rows[KEYS]))
        rows, frame = rows[frame >= 0], frame[frame >= 0]
        codes, names = pd.factorize(rows["joint"])
        joint = np.array([_number(name, layout) for name in names], int)[codes]
        rows, frame, joint = rows[joint >= 0], frame[joint >= 0], joint[joint >= 0]
        repeated = filled[frame, joint] | pd.Index(frame * len(layout.joints) + joint).duplicated()
        if repeated.any():
            raise ValueError(f"line {rows.index[repeated][0]} repeats a game, frame, player and joint")
        joints[frame, joint], filled[frame, joint] = rows[axes], True
    if filled.any() and (absent := [name for name, n in zip(layout.joints, filled.sum(0), strict=True) if not n]):
        raise ValueError(f"no window has the joints {', '.join(absent)}. Check their names, and dataset.layout")

    own = np.split(places, np.cumsum([len(span) for span in windows["frame"]]))
    places_of = {source.part: rows for source, rows in zip(sources, own, strict=False)}
    return lambda part: joints[places_of[part]]


def _number(name: str, layout: Layout) -> int:
    """By name, or by position from 0. Joints that the layout leaves out, such as the ball, get -1."""
    if plain(name) not in layout.numbers and name.isdecimal():
        if int(name) >= len(layout.joints):
            raise ValueError(f"the layout has no joint {name}, counting from 0. {suggest(name, layout.joints)[:-1]}")
        return int(name)
    return layout.numbers.get(plain(name), -1)
