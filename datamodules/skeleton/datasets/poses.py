"""The user's own poses: files in class folders or a manifest, a tracking table with events, or a set in one file."""

import logging
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from actionbench.datamodules.base.reader import Reader
from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import InputError, suggest
from actionbench.datamodules.files.tables import Row, parse_table, read_lines, report_unused
from actionbench.datamodules.labels import listing
from actionbench.datamodules.labels.entries import split_in
from actionbench.datamodules.labels.labelling import Labelling
from actionbench.datamodules.labels.manifest import refuse_partial
from actionbench.datamodules.labels.spelling import refuse_lookalikes, refuse_unclear_labels
from actionbench.datamodules.skeleton.datasets import bundles
from actionbench.datamodules.skeleton.formats import tracking
from actionbench.datamodules.skeleton.formats.opening import FORMATS
from actionbench.datamodules.skeleton.reader import PoseReader
from actionbench.datamodules.video.datasets import folders
from actionbench.datamodules.video.datasets.clips import group_in_name

log = logging.getLogger(__name__)

Margin = Annotated[int, Field(ge=0, le=10_000)]
Window = tuple[Margin, Margin]  # Frames before and after an event.


def list_samples(
    root: Path,
    readers: Mapping[str, Reader],
    manifest: Path | None = None,
    group_pattern: str | None = None,
    split: str | None = None,
    window: Window = (10, 10),
    labelling: Labelling | None = None,
) -> list[Sample]:
    reader = _reader(readers)
    if not manifest and (root / "events.csv").is_file():
        samples = _from_events(root, {}, window)
    elif arrays := bundles.arrays_of(manifest or root, split):
        samples = bundles.from_arrays(arrays)
    elif pickles := bundles.pickles_of(root, manifest):
        samples = bundles.from_pickles(pickles, split)
    else:
        listed = listing.list_user_samples(root, manifest, "skeleton", reader.find, not group_pattern, labelling)
        samples = [*map(_beside_video, listed)]
    reader.refuse_unused_fps([sample.sources["skeleton"] for sample in samples])
    return listing.grouped(samples, group_in_name, group_pattern)


def list_class_windows(root: Path, readers: Mapping[str, Reader], windows: dict[str, Window]) -> list[Sample]:
    """Place each window by its event's class, as the paper does. That leaks the label into the input."""
    _reader(readers)
    return _from_events(root, {label.casefold(): window for label, window in windows.items()}, None)


def _reader(readers: Mapping[str, Reader]) -> PoseReader:
    if not isinstance(reader := readers.get("skeleton"), PoseReader):
        raise InputError("Say which joints the files hold, as in dataset.layout=coco17, or give a layout's YAML file.")
    return reader


def _beside_video(sample: Sample) -> Sample:
    """A manifest of clips, as `extract` writes it, stands for the clips and the pose file beside each."""
    clip = sample.sources["skeleton"]
    if clip.path.suffix.lower() not in folders.SUFFIXES:
        return sample
    beside = [clip.path.with_suffix(suffix) for suffix in (".npy", *FORMATS)]
    poses = next((path for path in beside if path.is_file()), beside[0])
    return replace(sample, sources={"skeleton": replace(clip, path=poses), "video": clip})


def _from_events(root: Path, by_class: Mapping[str, Window], default: Window | None) -> list[Sample]:
    file, required, optional = root / "events.csv", ["game", "frame", "player", "label"], ["path", "group", "split"]
    table = parse_table(file, read_lines(file), required, optional)
    report_unused(table, [*required, *optional], are_slices=True)
    rows, further = table.rows, table.further_columns([*required, *optional])
    refuse_unclear_labels((row["label"], row.place) for row in rows)
    for column in tracking.NAMES:
        refuse_lookalikes(column, ((row[column], row.place) for row in rows))
    samples: dict[str, Sample] = {}
    for row in rows:
        frame = _frame(row)
        if not (window := by_class.get(row["label"].casefold(), default)):
            raise row.error(f"dataset.windows has none for {row['label']!r}. {suggest(row['label'], by_class)}")
        part = tracking.window(row["game"], row["player"], frame - window[0], frame + window[1])
        source = Source(root / (row["path"].replace("\\", "/") or "tracking.csv"), part=part)
        name = f"{row['game']}/{row['player']}/{frame}"
        sample = Sample(name, row["label"], {"skeleton": source}, row["group"] or row["game"], split_in(row))
        sample = replace(sample, attributes={column: row[column] for column in further})
        if (first := samples.setdefault(name, sample)) != sample:
            raise row.error(f"this game, frame and player also have the event {first.label!r}. Keep one.")
    refuse_partial([(row, row["group"]) for row in rows], "group")
    refuse_partial([(row, row["split"]) for row in rows], "split")
    if repeats := len(rows) - len(samples):
        log.warning("%s: %d events are listed again, and count once.", rows[0].file, repeats)
    return list(samples.values())


def _frame(row: Row) -> int:
    """As programs write whole numbers too. 1.200 could be a thousand times more."""
    if re.fullmatch(r"\d{1,15}([.,]0)?|\d[.,]\d+[eE]\+\d\d", row["frame"]):
        number = float(row["frame"].replace(",", "."))
        if number.is_integer() and number < 1e15:
            return int(number)
    raise row.error(f"the frame {row['frame']!r} is not a whole number of up to 15 digits.")
