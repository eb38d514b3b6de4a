"""What the columns of a clip's table hold, by their headings."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from actionbench.datamodules.skeleton.formats import clock
from actionbench.datamodules.skeleton.formats.joint_names import AXES, key_of, words_of

ENDS = ("name", "", "id", "idx", "index", "number", "num", "no")
# For each role, its headings as `key_of` spells them. The first that a table has counts.
ROLES = {
    "frame": (*clock.FRAMES, "framecount"),
    "person": tuple(f"{word}{end}" for word in ("track", "person", "individual", "instance", "pose") for end in ENDS),
    "joint": (
        *(f"{word}{end}" for end in ENDS for word in ("landmark", "joint", "keypoint", "bodypart", "point", "lm")),
        *("name", "part", "node", "id", "idx", "index"),
    ),
    "type": ("type",),
    "fps": clock.RATES,
}

Body = tuple[str, str]  # A person and a joint, as far as a heading names them.


@dataclass(frozen=True)
class Columns:
    """Positions among `headings`: of each role, and of each joint's x, y, z and confidence."""

    kind: str
    headings: Sequence[str]
    roles: dict[str, int] = field(default_factory=dict)
    values: dict[Body, dict[int, int]] = field(default_factory=dict)

    @property
    def is_long(self) -> bool:
        """Whether a row holds one joint."""
        return ("", "") in self.values


def columns_in(headings: Sequence[str]) -> Columns | None:
    """None if no headings are an x and a y, whether alone or as in nose_x, x0 and `Left Wrist.X`."""
    values: dict[Body, dict[int, int]] = defaultdict(dict)
    for place, heading in enumerate(headings):
        if found := joint_and_axis(heading):
            first = values["", found[0]].setdefault(found[1], place)
            if first != place and found[1] < 3:  # Of two kinds of confidence, the first counts.
                raise ValueError(f"the column {heading} occurs twice")
    values = {body: axes for body, axes in values.items() if axes.keys() & {0, 1}}
    if not (whole := [body for body, axes in values.items() if axes.keys() >= {0, 1}]):
        return None
    keys = {key_of(heading): place for place, heading in reversed([*enumerate(headings)])}
    roles = {role: keys[given[0]] for role, names in ROLES.items() if (given := [n for n in names if n in keys])}
    if times := [place for place, heading in enumerate(headings) if clock.is_time(heading)]:
        roles["time"] = times[0]
    if ("", "") in whole and ("joint" in roles or len(whole) <= 2):
        return Columns("a table with a row per joint", headings, roles, {("", ""): values["", ""]})
    if len(whole) == 1 and "joint" in roles:  # As in x_norm and y_norm.
        return Columns("a table with a row per joint", headings, roles, {("", ""): values[whole[0]]})
    if halves := [body for body in values if body not in whole]:
        raise ValueError(f"it has only one of x and y for {halves[0][1] or 'a joint'}")
    roles = {role: place for role, place in roles.items() if role not in ("joint", "type")}
    if key_of(headings[0]) in ("", "unnamed0", "index") and not roles.keys() & {"frame", "time", "person"}:
        roles["frame"] = 0  # The index of pandas, which outlives rows that were dropped.
    return Columns("a table with a row per frame", headings, roles, {b: values[b] for b in whole if b != ("", "")})


def joint_and_axis(heading: str) -> tuple[str, int] | None:
    words = words_of(re.sub(r"[(\[][a-z]+[)\]]\s*$", "", heading))  # Less a unit.
    if not (places := [place for place, word in enumerate(words) if word in AXES]):
        return None
    axis = words.pop(places[-1])
    return "_".join(words), AXES[axis]
