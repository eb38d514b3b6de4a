"""Match the names and numbers that a file gives its joints with a layout's."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache

from actionbench.datamodules.skeleton.layout import Layout, plain, shipped_layouts, shipped_name

PREFIXES = {"pose", "landmark", "landmarks", "lm", "keypoint", "kp", "joint"}
# For each spelling, its position in x, y, z and confidence.
AXES = {
    **{"x": 0, "y": 1, "z": 2},
    **dict.fromkeys(("visibility", "vis", "v", "confidence", "conf", "c", "score", "likelihood", "prob"), 3),
}


class JointsError(ValueError):
    """A file's joints are not the layout's."""


def words_of(name: str) -> list[str]:
    """`leftWrist_X2` has left, wrist, x and 2."""
    return [word.casefold() for word in re.findall(r"\d+|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", name)]


@lru_cache(4096)
def key_of(name: object) -> str:
    """One spelling for frame_id, `Frame ID` and frameId."""
    return "".join(words_of(str(name)))


def layout_advice(*counts: float, names: Sequence[str] = ()) -> str:
    fitting = _fitting(counts, names)
    return f"Pass dataset.layout={' or '.join(fitting)}" if fitting else "Pass a layout's YAML file as dataset.layout"


def _fitting(counts: Sequence[float], names: Sequence[str]) -> list[str]:
    """The shipped layouts that have one of these numbers of joints, and these names."""
    return [
        name
        for name, layout in shipped_layouts().items()
        if len(layout.joints) in counts and min(by_name(names, layout), default=0) >= 0
    ]


def wrong_count(count: int, layout: Layout) -> JointsError:
    return JointsError(
        f"a person has {count} joints, and dataset.layout has {len(layout.joints)}. {layout_advice(count)}"
    )


@lru_cache(256)
def positions(names: tuple[str, ...], layout: Layout) -> list[int]:
    """Each name's joint, or -1. A file may have further joints or lack some, but both at once is a slip."""
    if max(found := by_name(names, layout), default=-1) < 0 and (numbered := _by_number(names, layout)):
        return numbered
    others = [name for name, joint in zip(names, found, strict=True) if joint < 0]
    present = set(found)
    lacking = [name for joint, name in enumerate(layout.joints) if joint not in present]
    if others and shipped_name(layout) and (fitting := _fitting([len(names)], names)):
        raise JointsError(f"its joints are those of another layout. Pass dataset.layout={fitting[0]}")
    if others and lacking:
        if len(others) == 1 and (meant := alike(others[0], lacking)):
            raise JointsError(f"the layout has no joint {others[0]!r}. Did you mean {meant[0]}?")
        advice = layout_advice(len(names), names=names)
        raise JointsError(f"it has the joint {others[0]!r} and no {lacking[0]}, unlike dataset.layout. {advice}")
    return found


def by_name(names: Sequence[str], layout: Layout) -> list[int]:
    joints = {name.replace("_", ""): joint for name, joint in layout.numbers.items()}
    found = [joints.get(_spelt(name), -1) for name in names]
    # As in PoseLandmark.NOSE and 0_nose. MediaPipe's world landmarks count where there are no others.
    for affixes in PREFIXES, {*PREFIXES, "world"}:
        if max(found, default=0) < 0:
            bare = ([word for word in words_of(name) if word not in affixes and not word.isdecimal()] for name in names)
            found = [joints.get(_spelt("_".join(words)), -1) for words in bare]
    return found


def alike(name: str, joints: Sequence[str]) -> list[str]:
    spelt = {_spelt(joint): joint for joint in joints}
    return [spelt[joint] for joint in get_close_matches(_spelt(name), spelt, n=1, cutoff=0.8)]


def _spelt(name: str) -> str:
    return plain(name).replace("_", "")


def _by_number(names: Sequence[str], layout: Layout) -> list[int] | None:
    """From 0, or from 1 if all are there. Of several series, such as face_0 and pose_0, the layout's size picks one."""
    series: dict[str, dict[str, int]] = {}
    for name in names:
        if match := re.fullmatch(r"(\D*)(\d{1,6})(\.0)?", name):
            series.setdefault(match[1], {})[name] = int(match[2])
    if 2 * sum(map(len, series.values())) <= len(names):
        return None
    count = len(layout.joints)
    # MediaPipe's world landmarks are a second series of the same joints.
    prefix = min(series, key=lambda prefix: (abs(len(series[prefix]) - count), "world" in prefix.casefold()))
    numbers = set(series[prefix].values())
    first = int(numbers == set(range(1, count + 1)))
    is_whole_series = min(numbers) <= 1 and len(numbers) == max(numbers) + 1 - min(numbers)
    if max(numbers) - first >= count or (is_whole_series and len(numbers) != count):
        raise wrong_count(len(numbers) if is_whole_series else max(numbers) + 1, layout)
    return [series[prefix].get(name, first - 1) - first for name in names]
