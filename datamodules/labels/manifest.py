"""Turn manifests of any format into samples."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from actionbench.datamodules.catalog import MOST_SAMPLES, Sample, Source
from actionbench.datamodules.errors import InputError, bullets
from actionbench.datamodules.files.tables import Row
from actionbench.datamodules.labels.class_index import name_classes
from actionbench.datamodules.labels.formats.document import Document, Manifest
from actionbench.datamodules.labels.formats.opening import open_manifest
from actionbench.datamodules.labels.labelling import BadRow, ColumnUse, Labelling
from actionbench.datamodules.labels.limbs import LIMBS, with_combined_labels
from actionbench.datamodules.labels.manifest_columns import SECOND, TIMES, Reading, read_columns
from actionbench.datamodules.labels.recordings import WHOLE_PATH, Recording, Recordings
from actionbench.datamodules.labels.segments import RowError, Segments
from actionbench.datamodules.labels.settings import override
from actionbench.datamodules.labels.spelling import (
    LISTED_SPLITS,
    SEVERAL_LABELS,
    SPLITS,
    refuse_lookalikes,
    refuse_unclear_labels,
    split_named_in,
)

__all__ = ["SPLITS", "read_manifests", "refuse_partial", "split_in", "split_named_in"]

log = logging.getLogger(__name__)

USES = {"fps": "the rate of its frame numbers", "origin": "the source video", "id": "the sample's id"}


class Entry(NamedTuple):
    row: Row  # With our names for its columns.
    sample: Sample
    is_found: bool


def read_manifests(
    files: Sequence[Path], recordings: Recordings, labelling: Labelling, needs_groups: bool = True
) -> list[Sample]:
    """Read the files as one dataset. Rows that cannot be samples go to `labelling.bad_rows`.

    With `needs_groups`, a column such as `subject` stands in for a missing `group`.
    """
    splits = [split_named_in(file.stem) for file in files]
    splits = splits if len(files) > 1 and all(splits) else [""] * len(files)
    documents = [Document(file, split, labelling, recordings) for file, split in zip(files, splits, strict=True)]
    if len(files) > 1 and labelling.setting("recording"):
        raise InputError(f"dataset.recording names the recording of one file of labels, and there are {len(files)}.")
    manifests = [*map(open_manifest, documents)]
    if (count := sum(len(manifest.table.rows) for manifest in manifests)) > MOST_SAMPLES:
        raise InputError(f"{files[0]}: the labels have {count:,} rows, and a dataset at most {MOST_SAMPLES:,} samples.")
    name_classes(manifests)
    by_split: dict[str, list[Entry]] = defaultdict(list)
    for document, manifest in zip(documents, manifests, strict=True):
        by_split[document.split] += _entries(document, manifest, needs_groups)
    _drop_copied_list(by_split)
    entries = [entry for listed in by_split.values() for entry in listed]

    rows = [entry.row for entry in entries]
    refuse_unclear_labels((labelling.class_of(label), place) for label, place in _first_places(rows, "label"))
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


def split_in(row: Row) -> str:
    if row["split"] and row["split"].casefold() not in LISTED_SPLITS:
        raise row.error(f"the split {row['split']!r} is not train, val or test.")
    return LISTED_SPLITS.get(row["split"].casefold(), "")


def _entries(document: Document, manifest: Manifest, needs_groups: bool) -> Iterator[Entry]:
    table, labelling = manifest.table, document.labelling
    if not table.rows:
        return
    given = labelling.setting("columns")
    if document.split == "test" and given.label not in table.columns:
        given = given.model_copy(update={"label": None})
    reading = read_columns(table, manifest.meanings, given, manifest.is_export, needs_groups)
    meanings = reading.meanings.items()
    rows = [Row(r.file, r.line, {name: r[column] for name, column in meanings}, r.noun, r.fault) for r in table.rows]
    if any(row[limb] for limb in LIMBS if limb in reading.meanings for row in rows):
        rows = with_combined_labels(document.file, replace(table, columns=list(reading.meanings), rows=rows))
    elif document.split == "test" and not any(row["label"] for row in rows):
        document.note_unlabelled(len(rows), "rows")
        return
    elif "label" not in reading.meanings:
        choices = " or ".join(override("columns.label", column) for column in reading.further[:10])
        raise document.error(f"no header line names the columns path, label.{f' Pass {choices}.' * bool(choices)}")
    segments = Segments(document, manifest, reading, rows)
    _report(document, manifest, reading, segments)
    located = _located(document, manifest, rows)
    for row, written in zip(rows, table.rows, strict=True):
        try:
            if fault := row.fault or _label_fault(row, manifest, labelling):
                raise RowError(fault)
            if isinstance(recording := located[row["path"], row["label"], row["split"]], str):
                raise RowError(recording)
            start, end = segments.of(row, recording.path)
        except RowError as error:
            labelling.bad_rows.append(BadRow(row.place, row["label"], str(error)))
            continue
        span = f"@{start or 0:.10g}-{f'{end:.10g}' if end else 'end'}" if start or end else ""
        sample = Sample(
            id=row["id"] or recording.name + span,
            label=row["label"],
            sources={document.recordings.modality: Source(recording.path, start, end)},
            group=row["group"],
            split=split_in(row) or document.split,
            limbs=(row["upper"], row["lower"]) if row["upper"] else (),
            attributes={column: written[column] for column in reading.further},
        )
        yield Entry(row, sample, bool(recording.agreement))


def _label_fault(row: Row, manifest: Manifest, labelling: Labelling) -> str:
    """A typed table with such a label is refused as a whole. A tool's export is not meant to be edited."""
    if not row["label"] and not manifest.is_export:
        raise row.error("the label is missing.")
    if not row["label"] or not row["path"]:
        return f"the {'path' if row['label'] else 'label'} is missing."
    if manifest.is_export and SEVERAL_LABELS.search(labelling.class_of(row["label"])):
        merged = override("label_map", {row["label"]: row["label"].partition(";")[0]})
        return f"{row['label']!r} is several labels, and a sample has one. To keep the first, pass {merged}."
    return ""


def _located(document: Document, manifest: Manifest, rows: list[Row]) -> dict[tuple[str, str, str], Recording | str]:
    """The recording, or why there is none, by path, label and split. Those two tell apart files of one name."""
    located: dict[tuple[str, str, str], Recording | str] = {}
    claims: dict[str, dict[str, int]] = defaultdict(dict)
    for key in dict.fromkeys((row["path"], row["label"], row["split"]) for row in rows if row["path"]):
        written, label, split = key
        hints = label, LISTED_SPLITS.get(split.casefold(), "")
        try:
            found = document.recordings.locate(written, document.file, document.split, hints, manifest.is_export)
        except InputError as error:
            located[key] = str(error)
        else:
            located[key] = found
            if manifest.is_export and found.agreement:
                claims[found.name][written] = found.agreement
    # Two recordings of one name, in folders that are not here, must not both become the one that is.
    for key, one in located.items():
        if not isinstance(one, str) and 0 < one.agreement < WHOLE_PATH:
            rivals = (name for name, n in claims.get(one.name, {}).items() if n >= one.agreement and name != key[0])
            if rival := next(rivals, None):
                located[key] = f"{key[0]} and {rival} would both be {one.name}. Keep the folders that tell them apart."
    return located


def _report(document: Document, manifest: Manifest, reading: Reading, segments: Segments) -> None:
    table, labelling = manifest.table, document.labelling
    uses = defaultdict(list)
    for name, column in reading.meanings.items():
        uses[column].append(f"{name}, {segments.described(name)}" if name in TIMES else USES.get(name, name))
    columns = [
        (name, "; ".join(uses.get(name, ["a slice of the scores" if name in reading.further else "not read"])), first)
        for name in filter(None, table.columns)
        for first in [next((row[name] for row in table.rows if row[name]), "")]
    ]
    if any([use[:2] for use in other.columns] == [use[:2] for use in columns] for other in labelling.column_uses):
        return
    labelling.column_uses.append(ColumnUse(document.file, manifest.kind, columns))
    for name, column in reading.meanings.items():
        if column != name and name not in manifest.meanings:
            log.info("%s: the column %s is read as %s.", document.file, column, "; ".join(uses[column]))
    if reading.further:
        role = "can slice the scores, and play no part in training"
        log.info("%s: these columns %s: %s.", document.file, role, ", ".join(reading.further))
    edges = {
        e: reading.meanings[e] for e in TIMES[:2] if e in reading.meanings and reading.units.get(e, SECOND) == SECOND
    }
    if edges and not manifest.is_export and all(row[c].isdecimal() for row in table.rows for c in edges.values()):
        frames, ms = (" ".join(override(f"columns.{e}_{u}", c) for e, c in edges.items()) for u in ("frame", "ms"))
        labelling.unit_advice = f"If the times are frame numbers, pass {frames}. For milliseconds, pass {ms}."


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
        log.warning("Each of these repeats counts once:%s", bullets(repeats))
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
