"""A clip as nested lists and dicts: an entry per frame, or per person and frame as in COCO's results."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from actionbench.datamodules.skeleton.formats import clock
from actionbench.datamodules.skeleton.formats.joint_names import key_of
from actionbench.datamodules.skeleton.formats.people import (
    LANDMARKS,
    SCORES,
    PeopleParser,
    fields_of,
    first_of,
    is_list,
)
from actionbench.datamodules.skeleton.formats.recording import Recording, gathered, named_places
from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.limits import MOST_FRAMES, check_limit, check_shape

# Where a dict keeps its entries, as `key_of` spells it.
CLIPS = ("instanceinfo", "annotations", "frames", "data")
ENTRIES = (*CLIPS, "results", "predictions", "poses", "keypoints", *LANDMARKS)
# The key that tells whose file it is.
MAKERS = {
    "people": "OpenPose's frames",
    "bodies": "CMU-Pose's frames",
    "instances": "MMPose's results",
    "imageid": "COCO or AlphaPose results",
    "skeleton": "ST-GCN's frames",
}


def read(saved: Any, layout: Layout, container: str, numbers: np.ndarray | None = None) -> Recording:
    """`container` names the kind of file. `numbers` are the entries' frames, where their files' names give those."""
    top = fields_of(saved)
    entries = _entries(saved, top)
    check_limit(len(entries), MOST_FRAMES, "frames")
    parser, people = PeopleParser(layout, _joint_names(top)), []
    for position, entry in enumerate(entries):
        try:
            found = parser.people(entry)
        except (ValueError, TypeError) as error:
            raise ValueError(f"entry {position + 1}: {error}") from error
        check_shape((len(found), len(entries), len(layout.joints), layout.dimensions))
        people += [(position, person.joints, person) for person in found if person.joints is not None]
    if len(kinds := {(joints.shape, person.is_named) for _, joints, person in people}) > 1:
        raise ValueError("its people have different numbers of coordinates")
    fields = [fields_of(entry) for entry in entries]
    maker = next((MAKERS[key] for key in MAKERS if fields and key in fields[0]), "frames")
    if not people:
        raise ValueError("no frame shows a body" + ", under any key that is known for joints" * (maker == "frames"))
    if len({str(first_of(entry, ("videoid", "vidid"))) for entry in fields} - {"None"}) > 1:
        raise ValueError("it holds the frames of several videos. Give each its own file")

    timing = _clock(entries, fields, numbers, stated_rate(top))
    poses, axes = np.stack([joints for _, joints, _ in people]), ""
    if kinds.pop()[1]:
        poses, axes = named_places(poses, layout)
    frames = timing.frames[[position for position, _, _ in people]]
    bodies, order = gathered(poses, frames, timing.count, [person.id for _, _, person in people])
    return Recording(bodies, f"{maker} in {container}", axes, timing.fps, order)


def stated_rate(fields: Mapping[str, Any]) -> float | None:
    """At the top, or one level down, as under `metadata`."""
    parts = [fields, *(fields_of(value) for key, value in fields.items() if "meta" in key or "info" in key)]
    rates = (first_of(part, clock.RATES) for part in [*parts, fields_of(fields.get("video"))])
    return clock.rate_of(next((rate for rate in rates if rate is not None), None))


def _entries(saved: Any, top: Mapping[str, Any]) -> Sequence[Any]:
    if is_list(saved):
        return saved
    keys = [key for key in ENTRIES if is_list(top.get(key)) or isinstance(top.get(key), Mapping)]
    if not keys and len(lists := [key for key, value in top.items() if is_list(value) and not _is_column(value)]) == 1:
        keys = lists
    # `frames` may be just their numbers.
    key = next((key for key in keys if not _is_column(top[key])), "")
    entries = top[key] if key else saved
    if isinstance(entries, Mapping) and entries and all(any(map(str.isdecimal, str(name))) for name in entries):
        return [_with(entry, frame=int(name) if str(name).isdecimal() else name) for name, entry in entries.items()]
    if not key or not is_list(entries):
        raise ValueError("it holds no list of frames or of detections. For a file per frame, name their folder")
    if key == "annotations" and is_list(top.get("images")):
        return _coco_entries(top["images"], entries)
    beside = {
        "frame" if key_of(name) == "frames" else name: column
        for name, column in saved.items()
        if (key_of(name) in ("frames", *clock.FRAMES, *SCORES) or clock.is_time(str(name))) and key_of(name) != key
        if is_list(column) and len(column) == len(entries)
    }
    if not beside:
        return entries
    return [_with(entry, **{name: column[i] for name, column in beside.items()}) for i, entry in enumerate(entries)]


def _is_column(node: Any) -> bool:
    return is_list(node) and len(node) > 0 and np.isscalar(node[0])


def _with(entry: Any, **fields: Any) -> dict[str, Any]:
    return {**fields, **entry} if isinstance(entry, Mapping) else {**fields, "landmarks": entry}


def _coco_entries(images: Sequence[Mapping[str, Any]], annotations: Sequence[Mapping[str, Any]]) -> list[Any]:
    """The pictures' names are the clock, and a picture with no annotation is a frame too."""
    pictures = {image["id"]: {"image_id": image.get("file_name", image["id"])} for image in images}
    return [*pictures.values(), *({**person, **pictures[person["image_id"]]} for person in annotations)]


def _joint_names(top: Mapping[str, Any]) -> tuple[str, ...]:
    """MMPose's demos and COCO's annotations give them."""
    if names := fields_of(top.get("metainfo")).get("keypointid2name"):
        return tuple(str(names[number]) for number in sorted(names, key=int))
    named = (fields_of(category).get("keypoints") for category in top.get("categories") or ())
    return tuple(map(str, next(filter(None, named), ())))


def _clock(
    entries: Sequence[Any], fields: Sequence[Mapping[str, Any]], numbers: np.ndarray | None, stated: float | None
) -> clock.Clock:
    if numbers is None and (key := next((key for key in clock.FRAMES if np.isscalar(fields[0].get(key))), None)):
        numbers = clock.frame_numbers([entry.get(key) for entry in fields])
    seconds, first = None, entries[0] if isinstance(entries[0], Mapping) else {}
    if name := next((name for name in map(str, first) if clock.is_time(name) and np.isscalar(first[name])), None):
        seconds = clock.seconds_of(name, [entry.get(key_of(name)) for entry in fields], numbers)
    return clock.clock_of(numbers, seconds, len(entries), stated or stated_rate(fields[0]))
