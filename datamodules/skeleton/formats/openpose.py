"""OpenPose's JSON: a folder with a file per frame, or one file with a list of such frames. SPL's is passed on."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from actionbench.datamodules.files import find_files
from actionbench.datamodules.skeleton.formats import spl
from actionbench.datamodules.skeleton.layout import Layout

MOST_BODIES = 64


def is_frame(file: Path) -> bool:
    return file.name.endswith("_keypoints.json") and file.stem.split("_")[-2].isdecimal()


def read(path: Path, layout: Layout) -> np.ndarray:
    if path.is_dir():
        files = find_files(path, {".json"})
        if len({(file.parent, *file.stem.split("_")[:-2]) for file in files}) > 1:
            raise ValueError("it holds the frames of several videos. Give each its own folder")
        frames = [json.loads(file.read_bytes()) for file in files]
    else:
        frames = json.loads(path.read_bytes())
    if isinstance(frames, dict) and "tracking" in frames:
        return spl.joints_of(frames, layout)
    if not isinstance(frames, list) or not all(isinstance(frame, dict) and "people" in frame for frame in frames):
        raise ValueError("it is not a list of OpenPose's frames. For a file per frame, name their folder")
    return _followed([[_person(person, layout) for person in frame["people"]] for frame in frames], layout)


def _person(person: dict[str, Any], layout: Layout) -> np.ndarray:
    numbers = person.get(f"pose_keypoints_{layout.dimensions}d") or person.get("pose_keypoints") or []
    joints = np.array(numbers, np.float32).reshape(-1, layout.dimensions + 1)
    if len(joints) != len(layout.joints):
        raise ValueError(f"a person has {len(joints)} joints, and dataset.layout has {len(layout.joints)}")
    return np.where(joints[:, -1:] > 0, joints[:, :-1], np.nan)


def _followed(frames: list[list[np.ndarray]], layout: Layout) -> np.ndarray:
    """OpenPose lists people in any order, so each is matched with the nearest body of the frames before."""
    count = min(MOST_BODIES, max(map(len, frames), default=0))
    bodies = np.full((count, len(frames), len(layout.joints), layout.dimensions), np.nan, np.float32)
    latest = np.full((count, *bodies.shape[2:]), np.nan)
    for frame, people in enumerate(frames):
        if people:
            gaps = np.linalg.norm(np.array(people)[:, None] - latest, axis=3)
            shared = np.isfinite(gaps).sum(axis=2)
            costs = np.where(shared, np.nansum(gaps, axis=2) / shared.clip(1), 1e9)
            for person, body in zip(*linear_sum_assignment(costs), strict=True):
                bodies[body, frame] = people[person]
                latest[body] = np.where(np.isnan(people[person]), latest[body], people[person])
    return bodies
