"""Turn a manifest, or `path label` lists, into samples."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from actionbench.datamodules.catalog import MOST_SAMPLES, Sample, Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.finding import PathFinder
from actionbench.datamodules.files.names import as_text
from actionbench.datamodules.files.tables import (
    NoHeaderError,
    Row,
    Table,
    no_header,
    parse_table,
    read_lines,
    report_unused,
)
from actionbench.datamodules.labels.limbs import LIMBS, labelled
from actionbench.datamodules.labels.manifest_columns import (
    TIME,
    group_columns,
    refuse_second_labels,
    seconds,
    time_columns,
)
from actionbench.datamodules.labels.spelling import refuse_lookalikes, refuse_unclear_labels

log = logging.getLogger(__name__)

OPTIONAL = ("label", "id", "group", "split", "start", "end", *LIMBS)
SPLITS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}
# A path with a suffix, then one label. MMAction2 and SlowFast separate them with a space.
LIST_LINE = re.compile(r'"?(?P<path>.+\.[A-Za-z]\w{1,4}|.+\.3gp)"?(?:\s*[,;\t]\s*|\s+)"?(?P<label>[^,;\t"]+)"?')


def split_named_in(name: str) -> str:
    """The split in a name such as `k400_val_list.txt`, `trainlist01.txt` or `videos_train`, if it has one."""
    words = re.findall("[a-z]+", name.casefold().replace("list", " "))
    named = {SPLITS[word] for word in words if word in SPLITS}
    return named.pop() if len(named) == 1 else ""


def read_manifests(
    files: Sequence[Path], folders: Sequence[Path], modality: str, needs_groups: bool = True
) -> list[Sample]:
    """Read the files as one dataset. A relative path is tried in `folders`, then beside its manifest.

    With `needs_groups`, a column such as `subject` stands in for a missing `group`.
    """
    entries, finder = [], PathFinder()
    for file in files:
        split = split_named_in(file.stem) if len(files) > 1 else ""
        bases = [*_split_folders(folders[0], split), *folders, file.parent]
        rows, separator, further = _read_rows(file, needs_groups)
        entries += [(row, _sample(row, bases, finder, modality, split, separator, further)) for row in rows]

    refuse_unclear_labels((row["label"], row.place) for row, _ in entries)
    for column in ("group", *LIMBS):
        refuse_lookalikes(column, ((row[column], row.place) for row, _ in entries))
    for column in ("group", "split"):
        refuse_partial([(row, getattr(sample, column)) for row, sample in entries], column)
    return _without_repeats(entries, modality)


def refuse_partial(values: Sequence[tuple[Row, str]], column: str) -> None:
    if 0 < len(blank := [row for row, value in values if not value]) < len(values):
        raise blank[0].error(f"the {column} is missing, while other rows have one.")


def split_in(row: Row) -> str:
    if row["split"] and row["split"].casefold() not in SPLITS:
        raise row.error(f"the split {row['split']!r} is not train, val or test.")
    return SPLITS.get(row["split"].casefold(), "")


def _read_rows(file: Path, needs_groups: bool) -> tuple[list[Row], str, list[str]]:
    """Its rows, its separator and its further columns."""
    text = read_lines(file)
    if len(text) > 2 * MOST_SAMPLES:
        raise InputError(f"{file}: it has {len(text):,} lines, and a dataset has at most {MOST_SAMPLES:,} samples.")
    try:
        table = parse_table(file, text, ["path"], OPTIONAL)
    except NoHeaderError:
        lines = [(number, line.strip()) for number, line in enumerate(text, 1)]
        parsed = [(n, LIST_LINE.fullmatch(line)) for n, line in lines if line and not line.startswith("#")]
        if not any(match for _, match in parsed):
            raise no_header(file, text, ["path", "label"]) from None
        return [_list_row(file, number, match) for number, match in parsed], " ", []
    table = _with_known_names(table, needs_groups)
    return labelled(file, table), table.separator, table.further_columns(["path", "duration", *OPTIONAL])


def _with_known_names(table: Table, needs_groups: bool) -> Table:
    further = table.further_columns(["path", *OPTIONAL])
    refuse_second_labels(table, further)
    meanings = time_columns(table, further)
    if needs_groups and "group" not in table.columns:
        meanings |= _group_column(table, group_columns(further), has_segments=bool(meanings))
    renamed = {column: name for name, column in meanings.items() if column != name}
    for column, name in renamed.items():
        log.info("%s: the column %s is read as %s.", table.header.file, column, name)
    rows = [replace(row, cells={**row.cells, **{name: row[c] for name, c in meanings.items()}}) for row in table.rows]
    if "duration" in table.columns and "duration" not in meanings:
        rows = [replace(row, cells=row.cells | {"duration": ""}) for row in rows]
    table = replace(table, columns=[renamed.get(column, column) for column in table.columns], rows=rows)
    # Times have had their own check, which knows `end_result` from an end.
    known = ["path", *(name for name in OPTIONAL if name not in ("start", "end")), *meanings]
    report_unused(table, known, are_slices=True)
    return table


def _group_column(table: Table, columns: list[str], has_segments: bool) -> dict[str, str]:
    def count(*names: str) -> int:
        return len({tuple(row[name] for name in names) for row in table.rows})

    if has_segments:
        # A recording's segments are a group already, which only a column that keeps them together can widen.
        columns = [column for column in columns if count("path", column) == count("path") and count(column) > 1]
    # One that gives each file a value of its own, or all the same one, joins nothing that another would not.
    joining = [column for column in columns if 1 < count(column) < count("path")]
    if len(joining) > 1:
        raise table.header.error(
            f"the columns {' and '.join(joining)} could each be the group. Name one of them group."
        )
    return {"group": (joining or columns)[0]} if columns else {}


def _list_row(file: Path, line: int, match: re.Match[str] | None) -> Row:
    row = Row(file, line, match.groupdict() if match else {})
    if not match or re.match(r"[\d.]+\s+[\d.]+(\s|$)", row["label"]):
        raise row.error("expected a file's path and one label, or a header line that names path and label.")
    return row


def _split_folders(root: Path, split: str) -> list[Path]:
    """MMAction2 lists are often relative to one folder per split."""
    return [path for path in sorted(root.iterdir()) if split and split_named_in(path.name) == split]


def _sample(
    row: Row,
    bases: Sequence[Path],
    finder: PathFinder,
    modality: str,
    split: str,
    separator: str,
    further: Sequence[str],
) -> Sample:
    typed = PurePosixPath(row["path"].replace("\\", "/"))
    candidates = {base: Path(os.path.normpath(base / typed)) for base in bases}
    root = next((base for base in bases if not split or split_named_in(base.name) != split), bases[0])
    found = (
        (base, path) for find in (finder.exact, finder.alike) for base in bases if (path := find(candidates[base]))
    )
    base, path = next(found, (root, root / typed))
    name = as_text(next((path.relative_to(top) for top in (root, base) if path.is_relative_to(top)), typed).as_posix())

    start, end, duration = (_seconds(row, column, separator) for column in ("start", "end", "duration"))
    if duration is not None:
        end = round((start or 0) + duration, 6)
    if end is not None and end <= (start or 0):
        raise row.error(f"the end ({row['end'] or end}) is not after the start ({row['start'] or 0}).")
    if start or end:
        name += f"@{start or 0:.10g}-{f'{end:.10g}' if end else 'end'}"
    return Sample(
        id=row["id"] or name,
        label=row["label"],
        sources={modality: Source(path, start or None, end)},
        group=row["group"],
        split=split_in(row) or split,
        limbs=tuple(row[limb] for limb in LIMBS if row[limb]),
        attributes={column: row[column] for column in further},
    )


def _seconds(row: Row, column: str, separator: str) -> float | None:
    text = row[column]
    if not text:
        return None
    grouping = r"\." if separator == ";" and "," in row["start"] + row["end"] else ","
    if re.fullmatch(rf"[1-9]\d{{0,2}}{grouping}\d{{3}}", text) and (grouping, separator) != (",", ";"):
        raise row.error(f"the {column} {text!r} may be thousands or a fraction. Write it like 1234 or 1.2340.")
    if not TIME.fullmatch(text):
        raise row.error(f"the {column} {text!r} is not a time. Write seconds (75.5) or a clock time (1:15.5).")
    return seconds(text)


def _without_repeats(entries: list[tuple[Row, Sample]], modality: str) -> list[Sample]:
    first_by_source: dict[Source, tuple[Row, Sample]] = {}
    first_by_id: dict[str, Row] = {}
    for row, sample in entries:
        first_row, first = first_by_source.setdefault(sample.sources[modality], (row, sample))
        if first is not sample:
            place = f"{row['path']} is also on line {first_row.line} of {first_row.file.name}"
            if differs := [c for c in ("label", "group", "split", "limbs") if getattr(first, c) != getattr(sample, c)]:
                raise row.error(f"{place}, with another {differs[0]}.")
            log.warning("%s", row.error(f"{place}. It counts once."))
        elif (other := first_by_id.setdefault(sample.id, row)) is not row:
            raise row.error(f"the id {sample.id!r} is also on line {other.line}.")
    return [sample for _, sample in first_by_source.values()]
