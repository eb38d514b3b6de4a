"""A skeleton as data: its joints, bones, sides and axes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np
import yaml
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from scipy.sparse.csgraph import connected_components

from actionbench.datamodules.errors import InputError, readable, suggest
from actionbench.datamodules.files.numeric_tables import read_head
from actionbench.datamodules.files.tables import read_lines
from actionbench.datamodules.skeleton.formats import deeplabcut
from actionbench.datamodules.skeleton.limits import check_limit

SHIPPED = Path(__file__).parent / "layouts"
SIDES = {"l": "left", "left": "left", "r": "right", "right": "right"}
MOST_JOINTS, MOST_LEVELS, MOST_CHARACTERS = 1_000, 10, 200_000

Up = Literal["x", "y", "z", "-x", "-y", "-z"]
Bones = list[tuple[int, int]]


def plain(name: str) -> str:
    """One spelling for lWrist, LWrist, L_WRIST and `wrist left`: left_wrist."""
    words = [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+", name)]
    side = [SIDES[word] for word in words if word in SIDES]
    return "_".join([*side, *(word for word in words if word not in SIDES)])


@with_config(ConfigDict(extra="forbid", coerce_numbers_to_str=True))
@dataclass(frozen=True)
class Layout:
    """Each entry of `bones` is a chain of joints. `sides` and `pairs` are needed only where names don't tell."""

    joints: tuple[str, ...]
    bones: tuple[tuple[str, ...], ...]
    up: Up
    dimensions: Literal[2, 3]
    sides: tuple[tuple[str, str], ...] | None = None
    pairs: tuple[tuple[str, tuple[str, ...]], ...] = ()

    def __post_init__(self) -> None:
        check_limit(len(self.joints), MOST_JOINTS, "joints")
        if len(self.numbers) < max(1, len(self.joints)):
            raise ValueError("joints needs a different name for each joint")
        named = [*self.bones, *(self.sides or ()), *(joints for _, joints in self.pairs)]
        if unknown := [name for names in named for name in names if plain(name) not in self.numbers]:
            raise ValueError(f"{unknown[0]} is not among the joints. {suggest(unknown[0], self.joints).rstrip('.')}")
        if self.sides is None and (self.mirrored == np.arange(len(self.joints))).all():
            raise ValueError("the names show no left and right. List them as sides, or write `sides: []`")
        if self.dimensions == 2 and "z" in self.up:
            raise ValueError("up cannot be z with two dimensions")

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {plain(name): number for number, name in enumerate(self.joints)}

    @cached_property
    def mirrored(self) -> np.ndarray:
        """Each joint's twin on the other side, or itself."""
        lefts = [name for name in self.numbers if name.startswith("left_")]
        by_name = [(left, right) for left in lefts if (right := f"right{left[4:]}") in self.numbers]
        twins = np.arange(len(self.joints))
        for both in by_name if self.sides is None else self.sides:
            twins[self._find(both)] = self._find(both[::-1])
        return twins

    def pair(self, name: str) -> list[int]:
        """The joints that a name stands for, left first. Empty where the layout has none."""
        given = {plain(pair): joints for pair, joints in self.pairs}
        name = plain(name)
        names = given.get(name) or [joint for joint in (name, f"left_{name}", f"right_{name}") if joint in self.numbers]
        return self._find(names)

    def kept(self, pairs: Sequence[str] | None) -> list[int]:
        if pairs is None:
            return list(range(len(self.joints)))
        if lacking := [name for name in pairs if not self.pair(name)]:
            known = {re.sub("^(left|right)_", "", name) for name in self.numbers} | {name for name, _ in self.pairs}
            raise InputError(f"The layout has no joint {lacking[0]}. {suggest(lacking[0], known)}")
        return sorted({joint for name in pairs for joint in self.pair(name)})

    def links(self, kept: Sequence[int] | None = None) -> Bones:
        """Bones between positions in `kept`. Joints that only removed ones separated become neighbours."""
        whole = [(a, b) for chain in self.bones for a, b in pairwise(self._find(chain))]
        if kept is None:
            return whole
        touches = np.zeros((len(self.joints),) * 2, bool)
        for a, b in whole:
            touches[a, b] = touches[b, a] = True
        removed = np.setdiff1d(range(len(self.joints)), kept)
        count, gap = connected_components(touches[np.ix_(removed, removed)]) if len(removed) else (0, removed)
        borders = touches[:, removed] @ (gap[:, None] == np.arange(count))
        linked = (touches | borders @ borders.T)[np.ix_(kept, kept)]
        return [(a, b) for a, b in combinations(range(len(kept)), 2) if linked[a, b]]

    def upright(self, joints: np.ndarray) -> np.ndarray:
        """Turn the coordinates so that the second one points up."""
        turned = np.roll(joints, 1 - "xyz".index(self.up[-1]), axis=-1)
        return turned * np.array([1, -1, -1], np.float32)[: self.dimensions] if self.up[0] == "-" else turned

    def _find(self, names: Sequence[str]) -> list[int]:
        return [self.numbers[plain(name)] for name in names]


def read_layout(name: str, **changes: Any) -> Layout:
    """A shipped layout, or the path of a YAML file, of DeepLabCut's config.yaml or of one of its tables."""
    shipped = {file.stem: file for file in SHIPPED.glob("*.yaml")}
    file = shipped.get(name, Path(name).expanduser())
    if not file.is_file():
        raise InputError(f"dataset.layout={name} is neither a file nor a shipped layout. {suggest(name, shipped)}")
    try:
        fields = _fields(file)
        if not isinstance(fields, dict) or not isinstance(pairs := fields.get("pairs") or {}, dict):
            raise InputError(f"{file}: a layout has the keys joints, bones, up and dimensions, and pairs by name.")
        fields["pairs"] = [(pair, names if isinstance(names, list) else [names]) for pair, names in pairs.items()]
        fields["dimensions"] = {"2": 2, "3": 3}.get(str(fields.get("dimensions")))
        fields["up"] = str(fields.get("up")).casefold()
        return TypeAdapter(Layout).validate_python(fields | {k: v for k, v in changes.items() if v is not None})
    except yaml.YAMLError as error:
        raise InputError(f"{file}: {' '.join(str(error).split())}") from error
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(": ".join(map(str, [file, *first["loc"][:1], cause]))) from error


@cache
def shipped_layouts() -> dict[str, Layout]:
    return {file.stem: read_layout(file.stem) for file in sorted(SHIPPED.glob("*.yaml"))}


def shipped_name(layout: Layout) -> str:
    """Empty for a user's own."""
    return next((name for name, shipped in shipped_layouts().items() if shipped.joints == layout.joints), "")


def _fields(file: Path) -> Any:
    if file.suffix.lower() == ".csv":
        with readable(file), file.open("rb") as opened:
            if not (header := deeplabcut.header(read_head(file, opened)[0])):
                raise ValueError("a layout is a YAML file, or a table with DeepLabCut's rows of bodyparts and coords")
        return _with_sides(deeplabcut.layout_of_table(header[2]))
    fields = yaml.load(_checked_text(file), yaml.BaseLoader)
    if isinstance(fields, dict) and "bodyparts" in fields:
        with readable(file):
            return _with_sides(deeplabcut.layout_of_project(fields))
    return fields


def _with_sides(fields: dict[str, Any]) -> dict[str, Any]:
    """An animal's parts may be named like leftear, or have no sides at all."""
    parts = {plain(part): part for part in fields["joints"]}
    twins = ((part, parts.get(name.replace("left", "right"))) for name, part in parts.items() if "left" in name)
    return fields | {"sides": [(left, right) for left, right in twins if right]}


def _checked_text(file: Path) -> str:
    """A YAML file's text, if it is neither too deep nor too long once each alias stands for its anchor."""
    with readable(file):
        check_limit(file.stat().st_size, MOST_CHARACTERS, "bytes")
        text, length = "".join(read_lines(file)), 0
        opened: list[tuple[str | None, int]] = []
        lengths: dict[str | None, int] = {}
        with suppress(yaml.YAMLError):  # Loading it says where.
            for event in yaml.parse(text, yaml.BaseLoader):
                if isinstance(event, yaml.CollectionStartEvent):
                    opened.append((event.anchor, length))
                    length += 1
                elif isinstance(event, yaml.CollectionEndEvent):
                    anchor, start = opened.pop()
                    lengths[anchor] = length - start
                elif isinstance(event, yaml.ScalarEvent):
                    lengths[event.anchor] = 1 + len(event.value)
                    length += lengths[event.anchor]
                elif isinstance(event, yaml.AliasEvent):
                    length += lengths.get(event.anchor, 1)
                check_limit(len(opened), MOST_LEVELS, "or more levels of nesting")
                check_limit(length, MOST_CHARACTERS, "or more characters with its aliases written out")
    return text
