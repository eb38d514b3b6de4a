"""The annotation pickles of pyskl and MMAction2. A sample's part is its `frame_dir`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from actionbench.datamodules.skeleton.formats import clock
from actionbench.datamodules.skeleton.formats.pickles import load_plain
from actionbench.datamodules.skeleton.formats.recording import Recording, gathered
from actionbench.datamodules.skeleton.limits import check_limit, check_shape

SUFFIXES = (".pkl", ".pickle")
MOST_AXES = 4


def load(path: Path) -> tuple[list[dict[str, Any]], dict[str, list[str]]]:
    """The annotations, and the names on each side of each split."""
    with path.open("rb") as file:
        saved = load_plain(file)
    annotations = annotations_in(saved)
    if not annotations or not all(annotation.keys() >= {"frame_dir", "label"} for annotation in annotations):
        raise ValueError("it holds no annotations with a frame_dir, label and keypoint each")
    return annotations, (saved.get("split") if isinstance(saved, dict) and "annotations" in saved else None) or {}


def annotations_in(saved: Any) -> list[dict[str, Any]]:
    """Those of a whole set, a list of them, or one alone. Empty for anything else."""
    listed = saved.get("annotations", [saved]) if isinstance(saved, dict) else saved
    are_clips = isinstance(listed, list) and all(isinstance(clip, dict) and "keypoint" in clip for clip in listed)
    return listed if are_clips else []


def names_of_many(path: Path) -> list[str]:
    """The clips of a pickle that holds several."""
    with path.open("rb") as file:
        annotations = annotations_in(load_plain(file))
    return [name_of(annotation.get("frame_dir")) for annotation in annotations] if len(annotations) > 1 else []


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


def reader(path: Path) -> Callable[[str], Recording]:
    by_name = {name_of(annotation["frame_dir"]): annotation for annotation in load(path)[0]}
    return lambda name: recording_of(by_name[name])


def recording_of(annotation: dict[str, Any]) -> Recording:
    places, scores = annotation["keypoint"], annotation.get("keypoint_score")
    check_shape(np.broadcast_shapes(_shape(places), (*_shape(scores), 1)))
    places = np.asarray(places, np.float32)
    places = places if scores is None else np.where(np.asarray(scores)[..., None] > 0, places, np.nan)
    recording = Recording(places, "an MMAction2 annotation", fps=clock.rate_of(annotation.get("fps")))
    if (frames := annotation.get("frame_inds")) is None or places.ndim != 3:
        return recording
    # pyskl's Kinetics files list each sighting, with its frame.
    frames = np.fromiter(frames, int)
    if len(frames) != len(places) or frames.min(initial=0) < 0:
        raise ValueError("its frame_inds do not give a frame for each pose")
    count = max(int(annotation.get("total_frames", 0)), frames.max(initial=-1) + 1)
    bodies, order = gathered(places, frames, count, [None] * len(frames))
    return replace(recording, joints=bodies, order=order)


def _shape(values: Any) -> tuple[int, ...]:
    """Without making the array, since a pickle stores a list once however often it is repeated."""
    shape: list[int] = []
    while isinstance(values, list | tuple):
        shape.append(len(values))
        check_limit(len(shape), MOST_AXES, "or more levels of lists")
        values = values[0] if values else None
    return *shape, *np.shape(values)
