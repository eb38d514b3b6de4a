"""Kinetics' CSV and JSON (Kay et al. 2017), which name ten seconds of a YouTube video."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from actionbench.datamodules.files.tables import Row, Table, possible_headers, table_below
from actionbench.datamodules.labels.formats.activitynet import Annotation
from actionbench.datamodules.labels.formats.document import Document, Manifest, as_cell
from actionbench.datamodules.labels.manifest_columns import OWN_NAMES, TIME, seconds

log = logging.getLogger(__name__)

COLUMNS = ["youtube_id", "time_start", "time_end"]
MEANINGS = {"path": "file", "origin": "youtube_id", "start": "time_start", "end": "time_end"}
PROBED = 5


@dataclass(frozen=True)
class Video:
    annotations: Annotation
    subset: str = ""


def fits(content: Any) -> bool:
    first = next(iter(content.values()), None) if isinstance(content, dict) else None
    return isinstance(first, dict) and isinstance(first.get("annotations"), dict)


def read(document: Document, content: Any) -> Manifest:
    rows = []
    for number, (name, video) in enumerate(document.shaped(content, dict[str, Video], "Kinetics").items(), 1):
        cells = dict(zip(COLUMNS, [name, *map(as_cell, video.annotations.segment)], strict=True))
        cells |= {"label": as_cell(video.annotations.label), "split": video.subset}
        rows.append(Row(document.file, number, cells, "video"))
    return _with_files(document, document.table(rows))


def read_table(document: Document, lines: list[str]) -> Manifest | None:
    for head in possible_headers(lines, [*COLUMNS, *OWN_NAMES]):
        if set(COLUMNS) <= set(head[2]) and "path" not in head[2] and not document.labelling.setting("columns").path:
            return _with_files(document, table_below(document.file, lines, head, COLUMNS, head[2]))
    return None


def _with_files(document: Document, table: Table) -> Manifest:
    """Downloaders store the ten seconds as `<id>_<start>_<end>` or as `<id>`, or else the whole video as `<id>`."""
    recordings = document.recordings
    uncut = [row for row in table.rows if not recordings.has(_clip_name(row)) and recordings.has(row["youtube_id"])]
    are_cut = _are_cut(document, uncut)
    if are_cut:
        log.info("%s: the videos are as long as their segments, so each is taken whole.", document.file)
    by_id = {row.line for row in uncut}

    def with_file(row: Row) -> Row:
        name = row["youtube_id"] if row.line in by_id else _clip_name(row)
        is_whole = are_cut if row.line in by_id else name != row["youtube_id"]
        return replace(row, cells=row.cells | {"file": name} | dict.fromkeys(COLUMNS[1:] * is_whole, ""))

    table = replace(table, columns=[*table.columns, "file"], rows=[*map(with_file, table.rows)])
    return Manifest("Kinetics", table, MEANINGS, is_export=True)


def _times(row: Row) -> list[float]:
    return [seconds(row[name]) for name in COLUMNS[1:]] if all(TIME.fullmatch(row[n]) for n in COLUMNS[1:]) else []


def _clip_name(row: Row) -> str:
    return "_".join([row["youtube_id"], *(f"{int(time):06}" for time in _times(row))])


def _are_cut(document: Document, rows: Sequence[Row]) -> bool:
    """Whether the videos of the latest segments are too short to hold them, and just long enough to be them."""
    if len({row["youtube_id"] for row in rows}) < len(rows):
        return False
    latest = sorted(filter(_times, rows), key=_times)[-PROBED:]
    probed = [(length, *_times(row)) for row in latest if (length := document.duration(row["youtube_id"]))]
    is_beyond = any(length < end - 1 for length, _, end in probed)
    return is_beyond and all(length < end - start + 1 for length, start, end in probed)
