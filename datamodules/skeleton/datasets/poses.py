"""The user's own poses: files in class folders or a manifest, a tracking table with events, or a pyskl pickle."""

import logging
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from actionbench.datamodules.base.reader import Reader
from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import InputError, readable, suggest
from actionbench.datamodules.files.tables import Row, parse_table, read_lines, report_unused
from actionbench.datamodules.labels import listing
from actionbench.datamodules.labels.labelling import Labelling
from actionbench.datamodules.labels.manifest import refuse_partial, split_in, split_named_in
from actionbench.datamodules.labels.spelling import refuse_lookalikes, refuse_unclear_labels
from actionbench.datamodules.skeleton.formats import pyskl, tracking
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
    if manifest and manifest.suffix.lower() in pyskl.SUFFIXES:
        samples = _from_pickle(manifest, split)
    elif not manifest and (root / "events.csv").is_file():
        samples = _from_events(root, {}, window)
    else:
        listed = listing.list_user_samples(root, manifest, "skeleton", reader.find, not group_pattern, labelling)
        samples = [*map(_beside_video, listed)]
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
    """A manifest of clips, as `extract` writes it, stands for the clips and the .npy file beside each."""
    clip = sample.sources["skeleton"]
    if clip.path.suffix.lower() not in folders.SUFFIXES:
        return sample
    return replace(sample, sources={"skeleton": replace(clip, path=clip.path.with_suffix(".npy")), "video": clip})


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


def _from_pickle(file: Path, split: str | None) -> list[Sample]:
    """Its lists are named like xsub_train and xsub_val, or train1 and test1. A lone `val` is the test side."""
    with readable(file):
        annotations, lists = pyskl.load(file)
        clips = [pyskl.name_of(annotation["frame_dir"]) for annotation in annotations]
        labels = [*map(pyskl.label_of, annotations)]
        lists = {key: [*map(pyskl.name_of, names)] for key, names in lists.items()}
    refuse_unclear_labels((label, f"{file}: {name}") for name, label in zip(clips, labels, strict=True))
    schemes: dict[str, dict[str, list[str]]] = {}
    for key, names in lists.items():
        schemes.setdefault(re.sub(r"_?(train|val|test)_?", "", key), {})[split_named_in(key)] = names
    if split is not None and split not in schemes:
        raise InputError(f"{file} has no dataset.split={split}. {suggest(split, schemes)}")
    if split is None and len(schemes) > 1:
        log.info("%s has the splits %s. For protocol=official, pass one as dataset.split.", file, ", ".join(schemes))
    sides = schemes[split] if split is not None else next(iter(schemes.values())) if len(schemes) == 1 else {}
    renamed = {} if "test" in sides else {"val": "test"}
    side_of = {name: renamed.get(side, side) for side, names in sides.items() for name in names}
    return [
        Sample(name, label, {"skeleton": Source(file, part=name)}, split=side_of.get(name, ""))
        for name, label in zip(clips, labels, strict=True)
    ]
