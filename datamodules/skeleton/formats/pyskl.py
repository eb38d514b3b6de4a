"""The annotation pickles of pyskl and MMAction2. A sample's part is its `frame_dir`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from actionbench.datamodules.skeleton.formats.pickles import load_plain

SUFFIXES = (".pkl", ".pickle")


def load(path: Path) -> tuple[list[dict[str, Any]], dict[str, list[str]]]:
    """The annotations, and the names on each side of each split."""
    with path.open("rb") as file:
        saved = load_plain(file)
    annotations, splits = (saved.get("annotations"), saved.get("split")) if isinstance(saved, dict) else (saved, {})
    needed = {"frame_dir", "label", "keypoint"}
    if not isinstance(annotations, list) or not all(isinstance(a, dict) and needed <= a.keys() for a in annotations):
        raise ValueError("it holds no annotations with a frame_dir, label and keypoint each")
    return annotations, splits or {}


def reader(path: Path) -> Callable[[str], np.ndarray]:
    by_name = {str(annotation["frame_dir"]): annotation for annotation in load(path)[0]}

    def bodies(name: str) -> np.ndarray:
        places, scores = np.asarray(by_name[name]["keypoint"], np.float32), by_name[name].get("keypoint_score")
        return places if scores is None else np.where(np.asarray(scores)[..., None] > 0, places, np.nan)

    return bodies
