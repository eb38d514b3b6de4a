"""Read long tables of measurements in pieces, as leniently as `tables` reads short ones."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.tables import decoded, find_header

HEAD_BYTES = 2**17
CHUNK_ROWS = 500_000
MISSING = ["", "NaN", "nan", "NA", "N/A", "null", "NULL"]


def read_chunks(path: Path, numbers: Sequence[str], text: Sequence[str] = ()) -> Iterator[pd.DataFrame]:
    """Rows by their line number. An empty number is NaN, and text stays as it is written."""
    with path.open("rb") as file:
        lines, encoding = read_head(path, file)
        start, separator, columns = find_header(path, lines, [*text, *numbers], [*text, *numbers])
        if twice := [name for name in (*text, *numbers) if columns.count(name) > 1]:
            raise InputError(f"{path}, line {start + 1}: the column {twice[0]} occurs twice.")
        table = LongTable(
            path, encoding, separator, start + 1, len(columns), has_decimal_commas(lines, start, separator)
        )
        place = {name: columns.index(name) for name in (*text, *numbers)}
        for rows in table.chunks(file, {place[name]: name for name in numbers}, [place[name] for name in text]):
            words = {name: _words(rows[place[name]]) for name in text}
            yield pd.DataFrame(words | {name: table.numbers(name, rows[place[name]]) for name in numbers})


def read_head(path: Path, file: BinaryIO) -> tuple[list[str], str | None]:
    """The first lines, and their encoding."""
    content = file.read(HEAD_BYTES) + file.readline(HEAD_BYTES)
    head, encoding = decoded(path, content + file.read(len(content) % 2)) if content else ("", None)
    return list(io.StringIO(head, newline=None)), encoding


def has_decimal_commas(lines: Sequence[str], header: int, separator: str) -> bool:
    """Whether the lines below the header write 0,5 for a half."""
    return separator != "," and any(re.search(r"\d,\d", line) for line in lines[header + 1 :])


@dataclass(frozen=True)
class LongTable:
    """How a file's rows are written."""

    path: Path
    encoding: str | None
    separator: str
    header_lines: int
    width: int
    has_commas: bool
    unit_cells: Sequence[str] = ()  # The header's second line, where it has one.

    def chunks(self, file: BinaryIO, numeric: Mapping[int, str], text: Sequence[int] = ()) -> Iterator[pd.DataFrame]:
        """The rows with a value in a `numeric` column, by line and position. Those map to their headings."""
        file.seek(0)
        chunks = pd.read_csv(
            file,
            sep=self.separator,
            skiprows=self.header_lines,
            names=range(self.width + 1),
            index_col=False,
            dtype=dict.fromkeys(text, object),  # Read as categories, 007 would become 7.
            decimal="," if self.has_commas else ".",
            keep_default_na=False,
            na_values={place: MISSING for place in range(self.width) if place not in text} | {self.width: [""]},
            skip_blank_lines=False,
            skipinitialspace=True,
            encoding=self.encoding,
            encoding_errors="replace",
            low_memory=False,
            chunksize=CHUNK_ROWS,
        )
        first, heading = next(iter(numeric.items()))
        repeats = [cell.casefold() for cell in (heading, *self.unit_cells[first : first + 1])]
        with chunks:
            for rows in chunks:
                rows.index += self.header_lines + 1
                if len(spilt := rows[self.width].dropna()):
                    raise InputError(f"{self.path}, line {spilt.index[0]}: more cells than the header has.")
                if rows[first].hasnans:
                    rows = rows.dropna(subset=list(numeric), how="all")
                if not pd.api.types.is_numeric_dtype(rows[first]):  # Joined files repeat their header.
                    rows = rows[~rows[first].str.strip(' \t\ufeff"').str.casefold().isin(repeats)]
                yield rows

    def numbers(self, name: str, cells: pd.Series) -> pd.Series:
        """The cells as floats. The first that is neither a number nor empty is refused."""
        if pd.api.types.is_numeric_dtype(cells):
            return cells.astype(float)
        cells = cells.astype(object).str.strip().str.replace("\N{MINUS SIGN}", "-")
        numbers = pd.to_numeric(cells.str.replace(",", ".") if self.has_commas else cells, errors="coerce")
        if len(wrong := cells[numbers.isna() & cells.notna() & (cells != "")]):
            raise InputError(f"{self.path}, line {wrong.index[0]}: the {name} {wrong.iloc[0]!r} is not a number.")
        return numbers.astype(float)


def _words(cells: pd.Series) -> pd.Series:
    codes, words = pd.factorize(cells)
    return pd.Series(pd.Categorical.from_codes(codes, words), cells.index).map(str.strip, na_action="ignore")
