"""Read one or more manifests as one dataset, in which each sample occurs once."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from actionbench.datamodules.catalog import MOST_SAMPLES, Sample, Source
from actionbench.datamodules.errors import InputError, bullets
from actionbench.datamodules.files.tables import Row
from actionbench.datamodules.labels.class_index import name_classes
from actionbench.datamodules.labels.entries import Entry, read_entries
from actionbench.datamodules.labels.formats.document import Document
from actionbench.datamodules.labels.formats.opening import open_manifest
from actionbench.datamodules.labels.labelling import BadRow, Labelling
from actionbench.datamodules.labels.limbs import LIMBS
from actionbench.datamodules.labels.recordings import Recordings
from actionbench.datamodules.labels.settings import override
from actionbench.datamodules.labels.spelling import (
    refuse_lookalikes,
    refuse_unclear_labels,
    split_named_in,
)

log = logging.getLogger(__name__)

REPEATS_SHOWN = 3


def read_manifests(
    files: Sequence[Path], recordings: Recordings, labelling: Labelling, needs_groups: bool = True
) -> list[Sample]:
    """Read the files as one dataset. Rows that cannot be samples go to `labelling.bad_rows`.

    With `needs_groups`, a column such as `subject` stands in for a missing `group`.
    """
    splits = [split_named_in(file.stem) for file in files]
    splits = splits if all(splits) and {"train"} < set(splits) else [""] * len(files)
    documents = [Document(file, split, labelling, recordings) for file, split in zip(files, splits, strict=True)]
    if len(files) > 1 and labelling.setting("recording"):
        raise InputError(f"dataset.recording names the recording of one file of labels, and there are {len(files)}.")
    manifests = [*map(open_manifest, documents)]
    if (count := sum(len(manifest.table.rows) for manifest in manifests)) > MOST_SAMPLES:
        raise InputError(f"{files[0]}: the labels have {count:,} rows, and a dataset at most {MOST_SAMPLES:,} samples.")
    name_classes(manifests)
    by_split: dict[str, list[Entry]] = defaultdict(list)
    for document, manifest in zip(documents, manifests, strict=True):
        by_split[document.split] += read_entries(document, manifest, needs_groups)
    _drop_copied_list(by_split)
    entries = [entry for listed in by_split.values() for entry in listed]

    rows = [entry.row for entry in entries]
    classes = ((labelling.class_of(label), place) for label, place in _first_places(rows, "label"))
    refuse_unclear_labels(classes, is_mapped=True)
    for column in ("group", *LIMBS):
        refuse_lookalikes(column, _first_places(rows, column))
    for column in ("group", "split"):
        refuse_partial([(row, getattr(sample, column)) for row, sample, _ in entries], column)
    entries = _without_repeats(entries, recordings.modality, labelling)
    if not entries:
        labelling.refuse_unused()
        causes = bullets([*map(str, labelling.bad_rows)])
        raise InputError(f"{files[0]}: no row gives a sample{f':{causes}' if causes else ', since none has a label.'}")
    return _grouped_by_origin(entries, recordings.modality)


def refuse_partial(values: Sequence[tuple[Row, str]], column: str) -> None:
    if 0 < len(blank := [row for row, value in values if not value]) < len(values):
        raise blank[0].error(f"the {column} is missing, while other rows have one.")


def _drop_copied_list(by_split: dict[str, list[Entry]]) -> None:
    """Where the test labels are not public, a copy of the validation list often stands in for them."""
    val, test = (
        {
            (row["path"], row["start"], row["end"], sample.label): (sample, found)
            for row, sample, found in by_split.get(side, [])
        }
        for side in ("val", "test")
    )
    if val and val.keys() == test.keys():
        pairs = [(val[key], test[key]) for key in val]
        if all(one.sources == other.sources or not (here and there) for (one, here), (other, there) in pairs):
            kept = max(by_split.pop("val"), by_split["test"], key=lambda entries: sum(e.is_found for e in entries))
            by_split["test"] = [entry._replace(sample=replace(entry.sample, split="test")) for entry in kept]
            log.info("The validation and test lists are the same. They count once, as the test side.")


def _first_places(rows: Iterable[Row], column: str) -> Iterator[tuple[str, str]]:
    first: dict[str, Row] = {}
    for row in rows:
        first.setdefault(row[column], row)
    return ((value, row.place) for value, row in first.items())


def _without_repeats(entries: list[Entry], modality: str, labelling: Labelling) -> list[Entry]:
    """A repeat counts once. A segment with two labels is a bad row twice, as public files have a few."""
    by_source: dict[tuple[Source, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        # A class that is left out competes with no other.
        label = entry.sample.label
        by_source[entry.sample.sources[modality], "" if labelling.keeps(label) else label].append(entry)
    kept, repeats = [], []
    first_by_id: dict[tuple[str, str], Row] = {}
    for (source, left_out), (first, *others) in by_source.items():
        rival = next(
            (e for e in others if labelling.class_of(e.sample.label) != labelling.class_of(first.sample.label)), None
        )
        if rival and (source.start or source.end):
            one, other = first.sample.label, rival.sample.label
            cause = f"{first.sample.id} is both {one!r} and {other!r}, and a sample has one label."
            cause += f" Keep one in dataset.classes, or merge them with {override('label_map', {other: one})}."
            labelling.bad_rows += [BadRow(row.place, sample.label, cause) for row, sample, _ in (first, *others)]
            continue
        for row, sample, _ in [rival] if rival else others:
            place = f"{row['path']} is also on {first.row.noun} {first.row.line} of {first.row.file.name}"
            differs = [
                name for name in ("group", "split", "limbs") if getattr(first.sample, name) != getattr(sample, name)
            ]
            if rival or differs:
                raise row.error(f"{place}, with another {'label' if rival else differs[0]}.")
            repeats.append(f"{row.place}: {place}.")
        if (same := first_by_id.setdefault((first.sample.id, left_out), first.row)) is not first.row:
            raise first.row.error(f"the id {first.sample.id!r} is also on {same.noun} {same.line}.")
        kept.append(first)
    if repeats:
        log.warning("Each of these repeats counts once:%s", bullets(repeats, REPEATS_SHOWN))
    return kept


def _grouped_by_origin(entries: list[Entry], modality: str) -> list[Sample]:
    """Files that were cut from one source video are a group, where no other is given."""
    origins = {entry.row["origin"] for entry in entries}
    if (
        "" in origins
        or entries[0].sample.group
        or len(origins) == len({e.sample.sources[modality].path for e in entries})
    ):
        return [entry.sample for entry in entries]
    return [replace(sample, group=row["origin"]) for row, sample, _ in entries]
