"""Read long tables of measurements in pieces, as leniently as `tables` reads short ones."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.tables import decoded, find_header

HEAD_BYTES = 2**17
CHUNK_ROWS = 500_000


def read_chunks(
    path: Path,
    numbers: Sequence[str],
    text: Sequence[str] = (),
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> Iterator[pd.DataFrame]:
    """Rows by their line number. An empty number is NaN, and `optional` columns hold numbers too."""
    with path.open("rb") as file:
        head, encoding = decoded(path, b"".join(file.readlines(HEAD_BYTES)) + file.read(file.tell() % 2))
    lines = list(io.StringIO(head, newline=None))
    start, separator, columns = find_header(path, lines, [*text, *numbers], [*text, *numbers, *optional], aliases)
    numeric = [name for name in (*numbers, *optional) if name in columns]
    has_commas = separator != "," and any(re.search(r"\d,\d", line) for line in lines[start + 1 :])
    chunks = pd.read_csv(
        path,
        sep=separator,
        skiprows=start + 1,
        names=[name if name in (*text, *numeric) else position for position, name in enumerate([*columns, ""])],
        index_col=False,
        dtype=dict.fromkeys(text, object),  # Read as categories, 007 would become 7.
        decimal="," if has_commas else ".",
        keep_default_na=False,
        na_values={name: ["", "NaN", "nan", "NA", "N/A", "null", "NULL"] for name in numeric} | {len(columns): [""]},
        skip_blank_lines=False,
        skipinitialspace=True,
        encoding=encoding,
        encoding_errors="replace",
        low_memory=False,
        chunksize=CHUNK_ROWS,
    )
    with chunks:
        for rows in chunks:
            rows.index += start + 2
            if len(spilt := rows[len(columns)].dropna()):
                raise InputError(f"{path}, line {spilt.index[0]}: more cells than the header has.")
            # Joined files repeat their header.
            rows = rows[rows[numeric[0]].notna() | rows[numeric[1:]].notna().any(axis=1)]
            if not pd.api.types.is_numeric_dtype(rows[numeric[0]]):
                rows = rows[rows[numeric[0]].str.strip().str.casefold() != numeric[0]]
            words = {name: _words(rows[name]) for name in text}
            yield pd.DataFrame(words | {name: _numbers(path, name, rows[name], has_commas) for name in numeric})


def _words(cells: pd.Series) -> pd.Series:
    codes, words = pd.factorize(cells)
    return pd.Series(pd.Categorical.from_codes(codes, words), cells.index).map(str.strip, na_action="ignore")


def _numbers(path: Path, name: str, cells: pd.Series, has_commas: bool) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float)
    cells = cells.astype(object).str.strip()
    numbers = pd.to_numeric(cells.str.replace(",", ".") if has_commas else cells, errors="coerce")
    if len(wrong := cells[numbers.isna() & cells.notna() & (cells != "")]):
        raise InputError(f"{path}, line {wrong.index[0]}: the {name} {wrong.iloc[0]!r} is not a number.")
    return numbers.astype(float)
