"""A long table with a row per game, frame, player and joint. A sample's part is one player's window of frames."""

import json
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import suggest
from actionbench.datamodules.files.numeric_tables import read_chunks
from actionbench.datamodules.labels.spelling import refuse_lookalikes
from actionbench.datamodules.skeleton.formats.tracking_names import canonical, near, padded_as
from actionbench.datamodules.skeleton.layout import Layout, plain
from actionbench.datamodules.skeleton.limits import check_limit

NAMES = ["game", "player"]
KEYS = [*NAMES, "frame"]
MOST_WINDOW_FRAMES = 20_000_000  # Of all the windows of one table.


def window(game: str, player: str, first: int, last: int) -> str:
    """The `part` of the source that holds these frames, the last included."""
    return json.dumps({"game": game, "player": player, "frames": [first, last]}, ensure_ascii=False)


def extent(part: str) -> tuple[str, int, int]:
    """The recording that a window lies in, which is one player's in one game, and its frames, the end left out."""
    game, player, (first, last) = json.loads(part).values()
    return json.dumps([canonical(game), canonical(player)]), first, last + 1


def reader(path: Path, sources: Sequence[Source], layout: Layout) -> Callable[[str], np.ndarray]:
    """Reads the table in pieces, and keeps only the frames that the windows need."""
    windows = pd.DataFrame([json.loads(source.part) for source in sources])
    lengths = [last + 1 - first for first, last in windows["frames"]]
    check_limit(sum(lengths), MOST_WINDOW_FRAMES, "frames in its events' windows")
    windows["frame"] = [range(first, last + 1) for first, last in windows["frames"]]
    windows[NAMES] = windows[NAMES].map(canonical)
    table = _Table(path, windows, layout)
    if any((padded := table.padded_names()).values()):
        table = _Table(path, windows.replace(padded), layout)
    table.check_joints()
    misspelt = table.misspelt_names()
    places_of = dict(zip((source.part for source in sources), np.split(table.places, np.cumsum(lengths)), strict=False))

    def bodies(part: str) -> np.ndarray:
        if cause := next((misspelt[place] for place in places_of[part] if place in misspelt), None):
            raise ValueError(cause)
        return table.joints[places_of[part]]

    return bodies


class _Table:
    """The joints of each frame that a window needs, and the rows that may have been meant for those frames."""

    def __init__(self, path: Path, windows: pd.DataFrame, layout: Layout) -> None:
        self.path, self.layout, self.axes = path, layout, list("xyz"[: layout.dimensions])
        frames = windows.explode("frame").astype({"frame": float})
        self.places, self.needed = pd.MultiIndex.from_frame(frames[KEYS]).factorize()
        self.joints = np.full((len(self.needed), len(layout.joints), len(self.axes)), np.nan, np.float32)
        self.filled = np.zeros(self.joints.shape[:2], bool)
        self.wanted = {key: dict.fromkeys(windows[key]) for key in NAMES}
        # From each name in the table to the events' names that it could stand for.
        self.meant: dict[str, dict[str, list[str]]] = {key: {} for key in NAMES}
        self.other_joints: list[pd.DataFrame] = []
        self.other_names: list[pd.DataFrame] = []
        for rows in read_chunks(path, text=[*NAMES, "joint"], numbers=["frame", *self.axes]):
            self._add(rows.assign(**{key: self._names(key, rows[key]) for key in NAMES}))

    def padded_names(self) -> dict[str, dict[str, str]]:
        """The table's 07 for an event's 7, or the reverse. A table that has both means two players, like 0 and 00."""
        padded: dict[str, dict[str, str]] = {key: {} for key in NAMES}
        for key in NAMES:
            for name in self.wanted[key].keys() - self.meant[key].keys():
                if len(found := padded_as(name, self.meant[key])) == 1 and found[0] not in self.wanted[key]:
                    padded[key][name] = found[0]
        return padded

    def check_joints(self) -> None:
        """A name outside the layout is a slip if it only ever stands where a joint is lacking.

        That joint has a like name, or is lacking nowhere else.
        """
        joints, gaps = np.array(self.layout.joints), ~self.filled & self.filled.any(axis=1, keepdims=True)
        for name, rows in pd.concat(self.other_joints).groupby("joint", sort=False, observed=True):
            if not name:
                raise ValueError(f"line {rows.index[0]} names no joint")
            places = rows["place"].unique()
            lacking = {plain(joint): joint for joint in joints[~self.filled[places].any(axis=0)]}
            alike = [lacking[joint] for joint in get_close_matches(plain(name), lacking, n=1)]
            replaced = joints[gaps[places].all(axis=0) & (gaps.sum(axis=0) == len(places))]
            if meant := [*alike, *replaced]:
                raise ValueError(f"line {rows.index[0]}: the layout has no joint {name!r}. Did you mean {meant[0]}?")
        if self.filled.any() and len(absent := joints[~self.filled.any(axis=0)]):
            raise ValueError(f"no window has the joints {', '.join(absent)}. Check their names, and dataset.layout")

    def misspelt_names(self) -> dict[int, str]:
        """The cause, for each frame whose rows went to a near name. Another game or player would overlap it."""
        causes: dict[int, str] = {}
        pairs = [*NAMES, *(f"written_{key}" for key in NAMES)]
        for _, rows in pd.concat(self.other_names).groupby(pairs) if self.other_names else ():
            if not self.filled[rows["place"], rows["number"]].any():
                row = rows.iloc[0]
                key = "game" if row["game"] != row["written_game"] else "player"
                cause = (
                    f"line {row.name}: the {key} {row[f'written_{key}']!r} looks like {row[key]!r}. Spell them alike"
                )
                causes |= dict.fromkeys(rows["place"], cause)
        return causes

    def _names(self, key: str, column: pd.Series) -> pd.Series:
        firsts = column.dropna().drop_duplicates()
        for line, name in firsts.map(canonical).items():
            if name not in self.meant[key]:
                self.meant[key][name] = [name] if name in self.wanted[key] else near(name, self.wanted[key])
                alike = [other for other in self.meant[key][name] if other.casefold() == name.casefold()]
                refuse_lookalikes(key, [*((other, "an event") for other in alike), (name, f"{self.path}, line {line}")])
        spellings = {name: canonical(name) for name in firsts}
        return column if list(spellings) == list(spellings.values()) else column.map(spellings)

    def _add(self, rows: pd.DataFrame) -> None:
        rows["place"] = self._places(rows)
        self._keep_near(rows[rows["place"] < 0])
        rows = self._numbered(rows[rows["place"] >= 0])
        self.other_joints.append(rows.loc[rows["number"] < 0, ["joint", "place"]])
        rows = rows[rows["number"] >= 0]
        place, joint = rows["place"].to_numpy(), rows["number"].to_numpy()
        repeated = self.filled[place, joint] | pd.Index(place * len(self.layout.joints) + joint).duplicated()
        if repeated.any():
            raise ValueError(f"line {rows.index[repeated][0]} repeats a game, frame, player and joint")
        self.joints[place, joint], self.filled[place, joint] = rows[self.axes], True

    def _keep_near(self, rows: pd.DataFrame) -> None:
        """Of the rows outside every window, keep those that a slip in a name could have put there."""
        is_wanted = np.all([rows[key].isin(self.wanted[key]) for key in NAMES], axis=0)
        if len(lines := rows.index[is_wanted & (rows["frame"] != rows["frame"].round())]):
            raise ValueError(f"line {lines[0]}: the frame is not a whole number")
        is_near = np.all(
            [rows[key].isin([n for n, meant in self.meant[key].items() if meant]) for key in NAMES], axis=0
        )
        rows = rows[is_near & ~is_wanted]
        if len(rows := rows.loc[rows["frame"].isin(self.needed.levels[2]), [*KEYS, "joint"]]):
            for key in NAMES:
                written = rows[key].astype(str)
                rows = rows.assign(**{f"written_{key}": written, key: written.map(self.meant[key])}).explode(key)
            rows["place"] = self._places(rows)
            rows = self._numbered(rows[rows["place"] >= 0])
            self.other_names.append(rows[rows["number"] >= 0])

    def _places(self, rows: pd.DataFrame) -> np.ndarray:
        return self.needed.get_indexer(pd.MultiIndex.from_frame(rows[KEYS]))

    def _numbered(self, rows: pd.DataFrame) -> pd.DataFrame:
        codes, names = pd.factorize(rows["joint"])
        return rows.assign(number=np.array([_number(canonical(name), self.layout) for name in names], int)[codes])


def _number(name: str, layout: Layout) -> int:
    """By name, or by position from 0. Joints that the layout leaves out, such as the ball, get -1."""
    if plain(name) not in layout.numbers and name.isdecimal():
        if int(name) >= len(layout.joints):
            raise ValueError(f"the layout has no joint {name}, counting from 0. {suggest(name, layout.joints)[:-1]}")
        return int(name)
    return layout.numbers.get(plain(name), -1)
