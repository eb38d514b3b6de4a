"""OpenPose's JSON: a folder with a file per frame, or one file with a list of such frames. SPL's is passed on."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from actionbench.datamodules.files.finding import find_files
from actionbench.datamodules.skeleton.formats import spl
from actionbench.datamodules.skeleton.formats.arrays import as_bodies
from actionbench.datamodules.skeleton.identities import follow
from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.limits import check_shape, load_json


def is_frame(file: Path) -> bool:
    return file.name.endswith("_keypoints.json") and file.stem.split("_")[-2].isdecimal()


def read(path: Path, layout: Layout) -> np.ndarray:
    """OpenPose lists people in any order, so they are followed. A frame with no file has no body."""
    files = []
    if path.is_dir():
        files = find_files(path, {".json"})
        if len({(file.parent, *file.stem.split("_")[:-2]) for file in files}) > 1:
            raise ValueError("it holds the frames of several videos. Give each its own folder")
        frames = [load_json(file) for file in files]
    else:
        frames = load_json(path)
    if isinstance(frames, dict) and "tracking" in frames:
        return spl.joints_of(frames, layout)
    if not isinstance(frames, list) or not all(isinstance(frame, dict) and "people" in frame for frame in frames):
        raise ValueError("it is not a list of OpenPose's frames. For a file per frame, name their folder")
    numbers = _frame_numbers(files) or range(len(frames))
    count = max((len(frame["people"]) for frame in frames), default=0)
    check_shape(shape := (count, max(numbers, default=-1) + 1, len(layout.joints), layout.dimensions))
    bodies = np.full(shape, np.nan, np.float32)
    for number, frame in zip(numbers, frames, strict=True):
        for place, person in enumerate(frame["people"]):
            bodies[place, number] = _person(person, layout)
    return follow(as_bodies(bodies, layout))


def _frame_numbers(files: Sequence[Path]) -> list[int]:
    """Each file's frame from 0, by the one number that differs between their names. Empty if there is no such."""
    in_names = [re.findall(r"\d+", file.stem) for file in files]
    varying = [column for column in zip(*in_names, strict=False) if len(set(column)) > 1]
    if len(varying) != 1:
        return []
    numbers = [*map(int, varying[0])]
    if len(set(numbers)) < len(numbers):
        raise ValueError("two of its files have the same frame number")
    first, last = min(numbers), max(numbers)
    # Numbers may count from 1, or on from a longer video. Any other late start is frames with nobody in them.
    start = first if first == 1 or first > last - first else 0
    return [number - start for number in numbers]


def _person(person: dict[str, Any], layout: Layout) -> np.ndarray:
    numbers = person.get(f"pose_keypoints_{layout.dimensions}d") or person.get("pose_keypoints") or []
    joints = np.array(numbers, np.float32).reshape(-1, layout.dimensions + 1)
    if len(joints) != len(layout.joints):
        raise ValueError(f"a person has {len(joints)} joints, and dataset.layout has {len(layout.joints)}")
    return np.where(joints[:, -1:] > 0, joints[:, :-1], np.nan)
