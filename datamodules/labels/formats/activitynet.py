"""ActivityNet's JSON (Caba Heilbron et al. 2015), in which THUMOS14 and many other datasets also come."""

import logging
from dataclasses import dataclass, field
from typing import Any

from actionbench.datamodules.files.tables import Row
from actionbench.datamodules.labels.formats.document import Document, Manifest, as_cell
from actionbench.datamodules.labels.spelling import split_named_in

log = logging.getLogger(__name__)

MEANINGS = {"path": "video", "label": "label", "start": "segment[0]", "end": "segment[1]", "split": "subset"}


@dataclass(frozen=True)
class Annotation:
    label: str | int
    segment: tuple[float | str, float | str]


@dataclass(frozen=True)
class Video:
    subset: str | None = None
    annotations: list[Annotation] = field(default_factory=list)


def fits(content: Any) -> bool:
    if not isinstance(content, dict):
        return False
    return "database" in content or any(
        isinstance(video, dict) and "annotations" in video for video in content.values()
    )


def read(document: Document, content: Any) -> Manifest:
    videos = document.shaped(content.get("database", content), dict[str, Video], "ActivityNet")
    document.note_unlabelled(sum(not video.annotations for video in videos.values()), "videos")
    sides = {split_named_in(video.subset or "") for video in videos.values() if video.annotations}
    is_thumos = sides == {"val", "test"} and any(name.startswith("video_validation_") for name in videos)
    if is_thumos:
        log.info("%s: THUMOS14 trains on its validation videos, so they are the train side.", document.file)
    rows = []
    for name, video in videos.items():
        file = f"v_{name}" if not document.recordings.has(name) and document.recordings.has(f"v_{name}") else name
        subset = "train" if is_thumos and split_named_in(video.subset or "") == "val" else video.subset
        for number, annotation in enumerate(video.annotations, 1):
            cells = map(as_cell, (file, annotation.label, *annotation.segment, subset))
            row = dict(zip(MEANINGS.values(), cells, strict=True))
            rows.append(Row(document.file, number, row, f"{name}, annotation"))
    return Manifest("ActivityNet", document.table(rows), MEANINGS, is_export=True)
