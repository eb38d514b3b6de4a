"""The people in one frame of nested lists and dicts, as OpenPose, AlphaPose, MMPose and MediaPipe's users save them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from actionbench.datamodules.skeleton.formats.confidence import is_mediapipe
from actionbench.datamodules.skeleton.formats.joint_names import AXES, by_name, key_of, positions, wrong_count
from actionbench.datamodules.skeleton.layout import MOST_JOINTS, Layout
from actionbench.datamodules.skeleton.limits import MOST_BODIES, check_limit

# Keys as `key_of` spells them. The first that a dict has counts.
PEOPLE = ("people", "bodies", "instances", "skeleton", "persons", "poses", "predictions")
TRIPLES = ("posekeypoints2d", "posekeypoints", "keypoints", "joints")  # A flat list there is x, y and a score.
LANDMARKS = ("poselandmarks", "landmarks", "landmark", "pose", "poseworldlandmarks", "worldlandmarks")
SCORES = ("keypointscores", "keypointscore", "scores", "score", "confidence", "visibility")
IDS = ("trackid", "idx", "personid")
NAMES = ("name", "landmarkname", "landmark", "part", "joint", "id", "index", "idx", "landmarkid", "landmarkindex")
MOST_COLUMNS, MOST_LEVELS = 5, 6


@dataclass(frozen=True, slots=True)
class Person:
    joints: np.ndarray | None  # None for a place in the list that holds nobody.
    is_named: bool = True  # Whether its columns are known to be x, y, z and confidence.
    id: object = None


@dataclass(frozen=True)
class PeopleParser:
    layout: Layout
    names: tuple[str, ...] = ()  # Of the joints in a list, where the file gives them once for all frames.

    def people(self, node: Any, key: str = "", level: int = 0, is_one: bool = False) -> list[Person]:
        """`key` is the one that the node lies under, and `is_one` says that it is an entry in a list of people."""
        check_limit(level, MOST_LEVELS, "or more levels of nesting in a frame")
        if isinstance(node, Mapping):
            return self._in_dict(node, level, is_one)
        if not is_list(node) or not (node.size if isinstance(node, np.ndarray) else len(node)):
            return []
        if (first := next((item for item in node[:MOST_JOINTS] if item is not None), None)) is None:
            return []
        if isinstance(first, Real | str):
            return [self._flat(node, key)]
        if is_point(first):
            return [self._points(node, self._names_in(node))]
        if is_one:
            raise ValueError("a frame holds lists of lists of people")
        check_limit(len(node), MOST_BODIES, "people in a frame")
        return [person for item in node for person in self.people(item, key, level + 1, True) or [Person(None)]]

    def _in_dict(self, node: Mapping[Any, Any], level: int, is_one: bool) -> list[Person]:
        check_limit(len(node), 2 * MOST_JOINTS, "entries in a frame")
        fields = fields_of(node)
        keys = (*PEOPLE, *["posekeypoints3d"] * (self.layout.dimensions == 3), *TRIPLES, *LANDMARKS)
        if key := next((key for key in keys if _has_items(fields.get(key))), ""):
            people = self.people(fields[key], key, level + 1, is_one)
            if (scores := first_of(fields, SCORES)) is not None and is_list(scores):
                people = self._scored(people, scores)
            track = first_of(fields, IDS)  # In a list, it comes from no tracker: OpenPose's [-1], AlphaPose's [0.0].
            has_id = len(people) == 1 and isinstance(track, Real | str)
            return [replace(people[0], id=track)] if has_id else people
        points = {str(name): point for name, point in node.items() if is_point(point)}
        # A frame with nobody in it may still have a box, or the picture's size.
        if len(points) > MOST_COLUMNS or max(by_name(list(points), self.layout), default=-1) >= 0:
            return [self._points(list(points.values()), tuple(points))]
        count = len(self.layout.joints)
        poses = (value for value in node.values() if is_list(value) and len(value) == count and is_point(value[0]))
        return self.people(next(poses, None), "", level + 1)

    def _flat(self, numbers: Sequence[float], key: str) -> Person:
        count = len(self.names or self.layout.joints)
        width = 4 if key == "posekeypoints3d" else 3 if key.startswith("posekeypoints") else len(numbers) // count
        if len(numbers) != width * count or not 2 <= width <= MOST_COLUMNS:
            raise wrong_count(len(numbers) // (3 if key in TRIPLES else 4), self.layout)
        joints = self._ordered(np.fromiter(numbers, np.float32).reshape(count, width), self.names)
        if key == "posekeypoints3d":
            return Person(joints)
        if key in TRIPLES and width == 3 and not is_mediapipe(self.layout):
            return Person(_padded(joints[:, :2], joints[:, 2]))
        return Person(joints, False)

    def _points(self, points: Sequence[Any], names: tuple[str, ...]) -> Person:
        if not names and len(points) != len(self.layout.joints):
            raise wrong_count(len(points), self.layout)
        check_limit(len(points), MOST_JOINTS, "joints")
        if isinstance(points, np.ndarray) and points.dtype != object:
            return Person(self._ordered(points.astype(np.float32), names), False)
        first = next(point for point in points if point is not None)
        if isinstance(first, Mapping):
            return Person(self._ordered(_numbers([_named_point(point or {}) for point in points], 4), names))
        rows = [[None] * len(first) if point is None else point for point in points]
        return Person(self._ordered(_numbers(rows, len(first)), names), False)

    def _names_in(self, points: Sequence[Any]) -> tuple[str, ...]:
        """A list's points may each have a name or a number."""
        keys = {key_of(key): key for key in points[0]} if isinstance(points[0], Mapping) else {}
        key = first_of(keys, NAMES)
        return self.names if key is None else tuple(str(point.get(key)) for point in points)

    def _ordered(self, values: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
        """In the layout's order."""
        if not names:
            return values
        if len(names) != len(values):
            raise ValueError(f"it names {len(names)} joints, and a person has {len(values)}")
        places = np.array(positions(names, self.layout))
        if np.bincount(places[places >= 0]).max() > 1:
            raise ValueError("a person has one joint twice")
        joints = np.full((len(self.layout.joints) + 1, *values.shape[1:]), np.nan, np.float32)
        joints[places] = values
        return joints[:-1]

    def _scored(self, people: list[Person], scores: Sequence[Any]) -> list[Person]:
        """With the scores that lie beside the joints. Others are of whole people."""
        rows = scores if len(scores) and is_list(scores[0]) else [scores]
        count = len(self.names or self.layout.joints)
        if len(rows) != len(people) or any(len(row) != count for row in rows):
            return people
        return [
            person
            if person.joints is None or person.is_named or person.joints.shape[1] > 3
            else Person(_padded(person.joints, self._ordered(row, self.names)))
            for person, row in zip(people, _numbers(rows, count), strict=True)
        ]


def count_poses(node: Any) -> int:
    """How many poses lie side by side in it, whatever their layout."""
    if isinstance(node, Mapping):
        fields = fields_of(node)
        if keys := [key for key in (*PEOPLE, *TRIPLES, *LANDMARKS) if _has_items(fields.get(key))]:
            return count_poses(fields[keys[0]])
        if sum(map(is_point, node.values())) > MOST_COLUMNS:
            return 1
        return sum(map(_has_items, node.values())) * all(any(map(str.isdecimal, key)) for key in fields)
    if not _has_items(node):
        return 0
    return 1 if isinstance(node[0], Real) or is_point(node[0]) else len(node)


def is_list(node: Any) -> bool:
    return isinstance(node, list | tuple) or (isinstance(node, np.ndarray) and node.ndim > 0)


def is_point(node: Any) -> bool:
    if isinstance(node, Mapping):
        return ("x" in node or "X" in node) and not is_list(node.get("x"))
    return is_list(node) and 2 <= len(node) <= MOST_COLUMNS and all(isinstance(item, Real | None) for item in node)


def fields_of(node: Any) -> dict[str, Any]:
    return {key_of(key): value for key, value in node.items()} if isinstance(node, Mapping) else {}


def first_of(fields: Mapping[str, Any], keys: Iterable[str]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _has_items(node: Any) -> bool:
    return (is_list(node) or isinstance(node, Mapping)) and len(node) > 0


def _named_point(point: Mapping[str, Any]) -> list[Any]:
    values = [None] * 4
    for key, value in point.items():
        if (axis := AXES.get(key_of(key))) is not None:
            values[axis] = value
    return values


def _numbers(rows: Sequence[Sequence[Any]], width: int) -> np.ndarray:
    """Number by number, since a pickle may nest one list in itself until it fills the memory."""
    if any(len(row) != width for row in rows):
        raise ValueError("a person's joints have different numbers of coordinates")
    return np.fromiter((number for row in rows for number in row), np.float32).reshape(-1, width)


def _padded(places: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    joints = np.full((len(places), 4), np.nan, np.float32)
    joints[:, : places.shape[1]], joints[:, 3] = places, confidence
    return joints
