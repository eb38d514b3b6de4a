"""Turn the rows of one manifest, of any format, into samples."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.tables import Row
from actionbench.datamodules.labels.formats.document import Document, Manifest
from actionbench.datamodules.labels.labelling import BadRow, ColumnUse, Labelling
from actionbench.datamodules.labels.limbs import LIMBS, with_combined_labels
from actionbench.datamodules.labels.manifest_columns import SECOND, TIMES, Reading, read_columns
from actionbench.datamodules.labels.recordings import WHOLE_PATH, Recording
from actionbench.datamodules.labels.segments import RowError, Segments
from actionbench.datamodules.labels.settings import override
from actionbench.datamodules.labels.spelling import (
    LISTED_SPLITS,
    SEVERAL_LABELS,
)

log = logging.getLogger(__name__)

SHOWN_FROM_ROWS = 100
USES = {"fps": "the rate of its frame numbers", "origin": "the source video", "id": "the sample's id"}


class Entry(NamedTuple):
    row: Row  # With our names for its columns.
    sample: Sample
    is_found: bool


def split_in(row: Row) -> str:
    if row["split"] and row["split"].casefold() not in LISTED_SPLITS:
        raise row.error(f"the split {row['split']!r} is not train, val or test.")
    return LISTED_SPLITS.get(row["split"].casefold(), "")


def read_entries(document: Document, manifest: Manifest, needs_groups: bool) -> Iterator[Entry]:
    """A row that cannot be a sample goes to the bad rows of the document's `labelling`."""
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
    located, further = _located(document, manifest, rows), set(reading.further)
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
            attributes={column: cell for column, cell in written.cells.items() if column in further},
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
    only: dict[str, Recording] = {}
    locate = partial(
        document.recordings.locate, manifest=document.file, split=document.split, is_export=manifest.is_export
    )
    claims: dict[str, dict[str, int]] = defaultdict(dict)
    for key in dict.fromkeys((row["path"], row["label"], row["split"]) for row in rows if row["path"]):
        written, label, split = key
        hints = label, LISTED_SPLITS.get(split.casefold(), "")
        try:
            found = only.get(written) or locate(written, hints=hints)
        except InputError as error:
            located[key] = str(error)
        else:
            located[key] = found
            if not found.is_hinted:
                only[written] = found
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
    uses.update({column: ["a slice of the scores"] for column in reading.further})
    first = {
        column: cell for row in reversed(table.rows[:SHOWN_FROM_ROWS]) for column, cell in row.cells.items() if cell
    }
    columns = [(name, "; ".join(uses[name]) or "not read", first.get(name, "")) for name in table.columns if name]
    if any([use[:2] for use in other.columns] == [use[:2] for use in columns] for other in labelling.column_uses):
        return
    labelling.column_uses.append(ColumnUse(document.file, manifest.kind, columns))
    for name, column in reading.meanings.items():
        if column != name and not manifest.is_export and name not in manifest.meanings:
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
