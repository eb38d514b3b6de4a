"""The annotation pickles of pyskl and MMAction2. A sample's part is its `frame_dir`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from actionbench.datamodules.skeleton.formats.pickles import load_plain
from actionbench.datamodules.skeleton.limits import check_limit, check_shape

SUFFIXES = (".pkl", ".pickle")
MOST_AXES = 4


def load(path: Path) -> tuple[list[dict[str, Any]], dict[str, list[str]]]:
    """The annotations, and the names on each side of each split."""
    with path.open("rb") as file:
        saved = load_plain(file)
    annotations, splits = (saved.get("annotations"), saved.get("split")) if isinstance(saved, dict) else (saved, {})
    needed = {"frame_dir", "label", "keypoint"}
    if not isinstance(annotations, list) or not all(isinstance(a, dict) and needed <= a.keys() for a in annotations):
        raise ValueError("it holds no annotations with a frame_dir, label and keypoint each")
    return annotations, splits or {}


def name_of(value: object) -> str:
    """A clip's name or label, as text."""
    if not np.isscalar(value):
        raise ValueError(f"a name or label is text or a number, not {type(value).__name__}")
    return str(value)


def label_of(annotation: dict[str, Any]) -> str:
    """A clip's label, which may be in a list. Several are joined as a manifest would hold them."""
    labels = annotation["label"]
    if isinstance(labels, np.ndarray):
        labels = list(labels.ravel())
    return ";".join(map(name_of, labels)) if isinstance(labels, list | tuple) else name_of(labels)


def reader(path: Path) -> Callable[[str], np.ndarray]:
    by_name = {name_of(annotation["frame_dir"]): annotation for annotation in load(path)[0]}

    def bodies(name: str) -> np.ndarray:
        places, scores = by_name[name]["keypoint"], by_name[name].get("keypoint_score")
        check_shape(np.broadcast_shapes(_shape(places), (*_shape(scores), 1)))
        places = np.asarray(places, np.float32)
        return places if scores is None else np.where(np.asarray(scores)[..., None] > 0, places, np.nan)

    return bodies


def _shape(values: Any) -> tuple[int, ...]:
    """Without making the array, since a pickle stores a list once however often it is repeated."""
    shape: list[int] = []
    while isinstance(values, list | tuple):
        shape.append(len(values))
        check_limit(len(shape), MOST_AXES, "or more levels of lists")
        values = values[0] if values else None
    return *shape, *np.shape(values)
