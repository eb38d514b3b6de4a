"""Read tables the way people save them: any common separator, a title above the header, blank rows."""

import csv
import io
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from bs4.dammit import UnicodeDammit

from actionbench.datamodules.errors import InputError, readable

log = logging.getLogger(__name__)

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
MOST_TEXT_BYTES = 2**30
WORD_GAP = re.compile(r"[\s-]+")

Header = tuple[int, str, list[str]]  # Its line from 0, the separator and the columns.


@dataclass(frozen=True, slots=True)
class Row:
    file: Path
    line: int
    cells: dict[str, str]
    noun: str = "line"  # What `line` counts, in a file that is no table.
    fault: str = ""  # Why it cannot be used, where its format can tell.

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def place(self) -> str:
        return f"{self.file}, {self.noun} {self.line}" if self.noun else str(self.file)

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")


@dataclass(frozen=True)
class Table:
    columns: list[str]
    separator: str
    rows: list[Row]
    header: Row

    def further_columns(self, known: Sequence[str]) -> list[str]:
        return [name for name in self.columns if name and name not in known]


class NoHeaderError(InputError):
    """No line names the required columns."""


def read_lines(path: Path) -> list[str]:
    return list(io.StringIO(read_text(path), newline=None))


def read_text(path: Path) -> str:
    """With accents composed."""
    with readable(path):
        if path.stat().st_size > MOST_TEXT_BYTES:
            raise InputError(f"{path}: a table or list has at most {MOST_TEXT_BYTES >> 30} GB.")
        return unicodedata.normalize("NFC", decoded(path, path.read_bytes())[0])


def decoded(path: Path, content: bytes) -> tuple[str, str | None]:
    """The text, and its encoding."""
    found = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
    if "\0" in (text := found.unicode_markup or ""):
        raise InputError(f"{path}: not a plain text file. Save it as CSV in UTF-8.")
    return text, found.original_encoding


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] | None = None) -> Table:
    """Read every cell as text. Columns outside `optional`, if that is given, are reported as unused."""
    table = parse_table(path, read_lines(path), required, optional)
    if optional is not None:
        report_unused(table, [*required, *optional])
    return table


def parse_table(path: Path, lines: list[str], required: Sequence[str], optional: Sequence[str] | None) -> Table:
    known = [*required, *(optional or [])]
    start, separator, columns = find_header(path, lines, required, known)
    return table_below(path, lines, (start, separator, columns), required, known if optional else columns)


def table_below(path: Path, lines: list[str], head: Header, required: Sequence[str], unique: Sequence[str]) -> Table:
    """The rows below a header. Each fills the `required` columns, and no `unique` column occurs twice."""
    start, separator, columns = head
    header = Row(path, start + 1, {})
    counts = Counter(columns)
    if twice := [name for name in counts if counts[name] > 1 and name and name in unique]:
        raise header.error(f"the column {twice[0]} occurs twice.")
    width = max(i for i, name in enumerate(columns) if name) + 1

    rows = []
    for line, cells in _split(path, lines, start + 1, separator):
        row = Row(path, line, dict(zip(columns, cells, strict=False)))
        if any(cells[width:]):
            raise row.error(f"more cells than the header has. Put quotes around text that holds {separator!r}.")
        if not any(cells) or all(plain_name(row[name]) == plain_name(name) for name in required):
            continue
        if empty := [name for name in required if not row[name]]:
            raise row.error(f"the {empty[0]} is missing.")
        rows.append(row)
    if not rows:
        raise header.error("no rows follow the header.")
    return Table(columns, separator, rows, header)


def plain_name(name: str) -> str:
    return WORD_GAP.sub("_", name.strip("# ").casefold())


def _split(path: Path, lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    line = start + 1
    try:
        for cells in reader:
            is_long = start + reader.line_num > line or (cells and "\n" in cells[-1])
            if is_long and any(separator in cell and "\n" in cell for cell in cells):
                raise csv.Error("a quote opens and swallows the lines below")
            yield line, [cell.strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise Row(path, line, {}).error(f"{error}.") from error


def find_header(
    path: Path,
    lines: list[str],
    required: Sequence[str],
    known: Sequence[str],
    aliases: Mapping[str, str] | None = None,
) -> Header:
    """The columns that are known are spelt as they are here."""
    for header in possible_headers(lines, known, aliases):
        if set(required) <= set(header[2]):
            return header
    raise no_header(path, lines, required)


def possible_headers(
    lines: list[str], known: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Iterator[Header]:
    """Each of the first lines, cut at each separator."""
    names = (*(aliases or {}).items(), *zip(known, known, strict=True))
    spellings = {plain_name(name): column for name, column in names}
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for separator in SEPARATORS:
            cells = map(str.strip, next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), []))
            yield number, separator, [c if c in known else spellings.get(plain_name(c), c) for c in cells]


def no_header(path: Path, lines: Sequence[str], required: Sequence[str]) -> NoHeaderError:
    first = next((line.strip() for line in lines if line.strip()), "")
    found = f"The first line is {first[:80]!r}." if first else "The file is empty."
    return NoHeaderError(f"{path}: no header line names the columns {', '.join(required)}. {found}")


def report_unused(table: Table, known: Sequence[str], are_slices: bool = False) -> None:
    """Name the columns that play no part, and refuse one that nearly has the name of a missing one."""
    unused = table.further_columns(known)
    for name, meant in near_misses(unused, [name for name in known if name not in table.columns]):
        raise table.header.error(f"the column {name!r} looks like {meant}. Name it that, or something unlike it.")
    if unused:
        role = "can slice the scores, and play no part in training" if are_slices else "play no part"
        log.info("%s: these columns %s: %s.", table.header.file, role, ", ".join(unused))


def near_misses(columns: Sequence[str], absent: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Ignoring `groups` or `splits (1-3)` would silently change the result."""
    for name in columns:
        for meant in get_close_matches(re.split(r"[\W_]", plain_name(name))[0], absent, n=1, cutoff=0.8):
            yield name, meant
