"""Turn the rows of a clip's table into joints."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from actionbench.datamodules.skeleton.formats import clock
from actionbench.datamodules.skeleton.formats.joint_names import alike, key_of, positions, wrong_count
from actionbench.datamodules.skeleton.formats.recording import Recording, gathered, named_places, turn_in_group
from actionbench.datamodules.skeleton.formats.table_columns import Columns
from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.limits import check_shape

Numbers = Callable[[str, pd.Series], pd.Series]  # From a heading and its cells.
PICTURE = r"^[A-Za-z].*\d|\d\.[A-Za-z]"  # As in frame_17 and 17.jpg.
SHOWN = 4


def recording_of(rows: pd.DataFrame, columns: Columns, layout: Layout, numbers: Numbers) -> Recording:
    """`rows` are by line number, and their cells by position."""
    if not len(rows):
        raise ValueError("it has no rows")
    return _Rows(rows, columns, layout, numbers).recording()


class _Rows:
    def __init__(self, rows: pd.DataFrame, columns: Columns, layout: Layout, numbers: Numbers) -> None:
        self.rows, self.columns, self.layout, self.parse = rows, columns, layout, numbers
        self.roles = {role: place for role, place in columns.roles.items() if rows[place].notna().any()}
        self.used = set(self.roles.values())
        if "type" in self.roles:  # MediaPipe Holistic's rows are of the face and the hands too.
            kinds = self._text("type").map(key_of)
            self.rows = rows[kinds.isin(["pose", ""])] if (kinds == "pose").any() else rows
            self.used.remove(self.roles.pop("type"))
        self.people = self._text("person").to_numpy() if "person" in self.roles else np.full(len(self.rows), "")

    def recording(self) -> Recording:
        if not self.columns.values:
            timing, bodies = self._bare()
            return Recording(bodies, self.columns.kind, fps=timing.fps, columns=self._described())
        timing, poses, frames, ids = self._long() if self.columns.is_long else self._wide()
        poses, axes = named_places(poses, self.layout)
        is_seen = np.isfinite(poses).any(axis=(1, 2))
        bodies, order = gathered(poses[is_seen], frames[is_seen], timing.count, list(ids[is_seen]))
        if any(person for person, _ in self.columns.values) and order == "usual":
            order = "tracked"
        return Recording(bodies, self.columns.kind, axes, timing.fps, order, self._described())

    def _bare(self) -> tuple[clock.Clock, np.ndarray]:
        places = [place for place in range(len(self.columns.headings)) if place not in self.used]
        timing, values = self._clock(), self._block(places)
        self._refuse_repeats(timing.frames)
        check_shape((timing.count, 1, len(places)))
        joints = np.full((timing.count, len(places)), np.nan, np.float32)
        joints[timing.frames] = values
        return timing, joints

    def _wide(self) -> tuple[clock.Clock, np.ndarray, np.ndarray, np.ndarray]:
        """The clock, and each sighting's pose, frame and person."""
        timing = self._clock(self.people)
        self._refuse_repeats(timing.frames, self.people)
        names = tuple(dict.fromkeys(joint for _, joint in self.columns.values))
        joint_of = dict(zip(names, positions(names, self.layout), strict=True))
        animals = list(dict.fromkeys(person for person, _ in self.columns.values))
        check_shape(shape := (len(animals), len(self.rows), len(self.layout.joints), 4))
        cells = {
            place: (animals.index(person), joint_of[joint], axis)
            for (person, joint), axes in self.columns.values.items()
            for axis, place in axes.items()
            if joint_of[joint] >= 0
        }
        if len(set(cells.values())) < len(cells):
            raise ValueError("two of its columns are of the same joint and axis")
        poses = np.full(shape, np.nan, np.float32)
        animal, joint, axis = np.array(list(cells.values())).T
        poses[animal, :, joint, axis] = self._block(list(cells)).T
        ids = np.repeat(animals, len(self.rows)) if len(animals) > 1 else self.people
        return timing, poses.reshape(-1, *shape[2:]), np.tile(timing.frames, len(animals)), ids

    def _long(self) -> tuple[clock.Clock, np.ndarray, np.ndarray, np.ndarray]:
        axes, count = self.columns.values["", ""], len(self.layout.joints)
        values = np.full((len(self.rows), 4), np.nan, np.float32)
        values[:, list(axes)] = self._block(list(axes.values()))
        is_filled = np.isfinite(values[:, 0])
        if "joint" in self.roles:
            names = self._text("joint")
            if (is_nameless := is_filled & (names == "")).any():
                raise ValueError(f"line {names.index[is_nameless][0]} names no joint")
            codes, distinct = pd.factorize(names.where(names != ""))
            joints = np.array([*positions(tuple(distinct), self.layout), -1])[codes]
            timing = self._clock(self.people, codes)
        else:  # Each frame lists its joints in order.
            timing = self._clock(self.people, np.arange(len(values)) % count)
            joints = turn_in_group(timing.frames, self.people)
            if joints.max() + 1 != count:
                raise wrong_count(joints.max() + 1, self.layout)
        sightings, keys = pd.MultiIndex.from_arrays([timing.frames, self.people]).factorize()
        is_joint = joints >= 0
        self._refuse_repeats(sightings, np.where(is_joint, joints, -1 - np.arange(len(joints))))
        check_shape(shape := (len(keys), count, 4))
        poses = np.full(shape, np.nan, np.float32)
        poses[sightings[is_joint], joints[is_joint]] = values[is_joint]
        if "joint" in self.roles:
            self._refuse_slips(names[~is_joint & is_filled], sightings[~is_joint & is_filled], poses)
        return timing, poses, keys.get_level_values(0).to_numpy(), keys.get_level_values(1).to_numpy()

    def _refuse_slips(self, names: pd.Series, sightings: np.ndarray, poses: np.ndarray) -> None:
        """A name outside the layout that always stands where a joint is lacking, of a like name or only there."""
        joints, gaps = np.array(self.layout.joints), np.isnan(poses[..., 0])
        totals = gaps.sum(axis=0)
        for name, where in pd.Series(sightings, names.index).groupby(names, sort=False):
            lacking = gaps[where.to_numpy()].all(axis=0)
            replaced = joints[lacking & (totals == len(where))].tolist() if lacking.sum() == 1 else []
            if meant := alike(name, joints[lacking].tolist()) or replaced:
                raise ValueError(f"line {where.index[0]}: the layout has no joint {name!r}. Did you mean {meant[0]}?")

    def _clock(self, *keys: np.ndarray) -> clock.Clock:
        """With no frames or times, a row is of the next frame for its `keys`."""
        numbers = clock.frame_numbers(self._numbers_or("frame", PICTURE)) if "frame" in self.roles else None
        seconds = None
        if "time" in self.roles:
            seconds = clock.seconds_of(self._heading("time"), times := self._numbers_or("time", ":"), numbers)
            numbers = np.asarray(times, float) if numbers is None and seconds is None else numbers
        if numbers is None and seconds is None and keys:
            numbers = turn_in_group(*keys)
        # A rate that varies is the estimator's speed.
        rates = self.parse("fps", self.rows[self.roles["fps"]]).dropna().unique() if "fps" in self.roles else []
        return clock.clock_of(numbers, seconds, len(self.rows), clock.rate_of(rates[0]) if len(rates) == 1 else None)

    def _numbers_or(self, role: str, pattern: str) -> pd.Series:
        """The column as numbers, or as text if its first cell holds the pattern."""
        cells = self.rows[self.roles[role]]
        if cells.hasnans:
            raise ValueError(f"line {cells.index[cells.isna()][0]} has no {role}")
        is_text = not pd.api.types.is_numeric_dtype(cells) and cells[:1].astype(str).str.contains(pattern).all()
        return cells if is_text else self.parse(self._heading(role), cells)

    def _refuse_repeats(self, *keys: np.ndarray) -> None:
        if (repeated := turn_in_group(*keys) > 0).any():
            what = "frame and joint" if self.columns.is_long else "frame"
            raise ValueError(
                f"line {self.rows.index[repeated][0]} repeats a {what}. "
                "Give each clip its own file, and several people a column named person"
            )

    def _block(self, places: list[int]) -> np.ndarray:
        self.used.update(places)
        cells = self.rows[places]
        words = [place for place, dtype in cells.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]
        if words:
            cells = cells.copy()
        for place in words:
            cells[place] = self.parse(self.columns.headings[place], cells[place])
        return cells.to_numpy(np.float32)

    def _text(self, role: str) -> pd.Series:
        codes, words = pd.factorize(self.rows[self.roles[role]])
        return pd.Series(np.array([*(str(word).strip() for word in words), ""], object)[codes], self.rows.index)

    def _heading(self, role: str) -> str:
        return self.columns.headings[self.roles[role]]

    def _described(self) -> list[tuple[str, str]]:
        headings, roles = self.columns.headings, {place: role for role, place in self.roles.items()}
        joints = [headings[place] for place in sorted(self.used - roles.keys())]
        unused = [name for place, name in enumerate(headings) if name and place not in self.used]
        return [
            *((headings[place] or "(the first)", role) for place, role in sorted(roles.items())),
            *((_some(names), meaning) for names, meaning in ((joints, "joints"), (unused, "not used")) if names),
        ]


def _some(names: list[str]) -> str:
    return ", ".join(names if len(names) <= SHOWN else [*names[: SHOWN - 1], "...", names[-1]])
