"""Lists without a header: `path label` (SlowFast), `folder total_frames label` (MMAction2), or paths alone (UCF101)."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from actionbench.datamodules.files.tables import Row
from actionbench.datamodules.labels.formats.document import Document, Manifest

KIND = "list"
FILE = r'"?(?P<path>.+\.[A-Za-z]\w{1,4}|.+\.3gp)"?'
FILE_AND_LABEL = re.compile(FILE + r'(?:\s*[,;\t]\s*|\s+)"?(?P<label>[^,;\t"]+)"?')
FILE_ALONE = re.compile(FILE + "[,;]*")
# Without a suffix, only the disk can tell where a name ends.
FRAMES = re.compile(r"(?P<path>.*?\S)\s+(?P<total_frames>\d{1,9})\s+(?P<label>\S+)")
WITHOUT_SUFFIX = (
    FRAMES,
    re.compile(r'"?(?P<path>[^;\t"]+?)"?\s*[;\t]\s*"?(?P<label>[^;\t"]+)"?'),
    re.compile(r'"?(?P<path>[^,"]+?)"?\s*,\s*"?(?P<label>[^,"]+)"?'),
    re.compile(r"(?P<path>.*\S)\s+(?P<label>\S+)"),
    re.compile(r"(?P<path>.+)"),
)
SEVERAL_NUMBERS = re.compile(r"[\d.]+\s+[\d.]+(\s|$)")
LONGEST_LINE, TRIED_LINES = 1_000, 20


def read(document: Document, lines: list[str]) -> Manifest | None:
    stripped = ((number, line.strip()) for number, line in enumerate(lines, 1))
    listed = [(number, line) for number, line in stripped if line.strip(",;") and not line.startswith("#")]
    if any(len(line) > LONGEST_LINE for _, line in listed) or not (shape := _shape(document, listed)):
        return None
    rows: list[Row] = []
    for number, line in listed:
        match = shape.fullmatch(line)
        row = Row(document.file, number, match.groupdict() if match else {})
        if not match and not rows and len(re.split(r"[,;\t]", line)) > 1:
            return None  # A header, in names that are not known.
        if not match or SEVERAL_NUMBERS.match(row["label"]):
            frames = ", its number of frames" * (shape is FRAMES)
            raise row.error(
                f"expected a file's path{frames} and one label, or a header line that names path and label."
            )
        rows.append(_counted(document, row) if shape is FRAMES else row)
    if "label" not in shape.groupindex:
        rows = [replace(row, cells={"path": row["path"], "folder": folder_of(row["path"])}) for row in rows]
        return Manifest(KIND, document.table(rows), {"label": "folder"})
    return Manifest(KIND, document.table(rows), first_frame=0, end_included=False)


def folder_of(written: str) -> str:
    return written.replace("\\", "/").rpartition("/")[0].rpartition("/")[2].strip(".")


def _shape(document: Document, listed: Sequence[tuple[int, str]]) -> re.Pattern[str] | None:
    tried = [line for _, line in listed[:: max(1, len(listed) // TRIED_LINES)]]

    def found(shape: re.Pattern[str]) -> list[Path]:
        matches = filter(None, map(shape.fullmatch, tried))
        return [path for match in matches if (path := document.located(match["path"], is_export=False))]

    if any(path.is_dir() for path in found(FRAMES)):
        return FRAMES
    for shape in (FILE_AND_LABEL, FILE_ALONE):
        if 2 * sum(bool(shape.fullmatch(line)) for line in tried) >= len(tried) > 0:
            return shape
    for shape in filter(found, WITHOUT_SUFFIX):
        return shape
    if any(re.fullmatch(r".*\S(\s+\d+){3,}", line) for line in tried):
        raise document.error("its lines end in several labels or an offset. Expected: folder total_frames label.")
    return FRAMES if tried and all(re.fullmatch(r".*\S\s+\d+\s+\d+", line) for line in tried) else None


def _counted(document: Document, row: Row) -> Row:
    """A list may stop before the folder does. It is one short where it was made for optical flow."""
    if not (folder := document.located(row["path"], is_export=False)) or not folder.is_dir():
        return row
    # One folder may hold img_, flow_x_ and flow_y_ pictures.
    series = Counter(re.sub(r"\d+", "", name) for name in os.listdir(folder))  # noqa: PTH208
    held, stated = max(series.values(), default=0), int(row["total_frames"])
    if stated > held + 1:
        return replace(row, fault=f"the list says {stated} frames, and {folder} holds {held}.")
    return replace(row, cells=row.cells | {"start_frame": "0", "end_frame": str(stated)}) if stated < held - 1 else row
