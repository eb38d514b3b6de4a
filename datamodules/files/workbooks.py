"""The sheets of an Excel workbook, as the lines that saving each as CSV would give."""

import csv
import io
import unicodedata
import warnings
import zipfile
from collections.abc import Generator
from contextlib import closing
from datetime import time, timedelta
from pathlib import Path
from typing import Any

from actionbench.datamodules.errors import InputError, readable

SUFFIXES = (".xlsx", ".xlsm")
MOST_UNPACKED_BYTES = 2**28
MOST_CELLS = 10_000_000  # With the empty ones before each row's last, and one for each row.


def read_sheets(path: Path) -> dict[str, list[str]]:
    """The visible sheets by name. A formula gives its stored result, and nothing is computed."""
    with readable(path), warnings.catch_warnings(action="ignore"):  # They are about styles and drop-down lists.
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise InputError(
                    f"{path}: a workbook unpacks to at most {MOST_UNPACKED_BYTES >> 20} MB. Save it as CSV."
                )
        sheets: dict[str, list[str]] = {}
        # Formulas and their results come from two readings, and the second starts only at the first formula.
        with closing(_rows(path, results=False)) as rows, closing(_rows(path, results=True)) as with_results:
            results = enumerate(with_results)
            for number, (sheet, cells) in enumerate(rows):
                if formulas := [column for column, cell in enumerate(cells) if cell.data_type == "f"]:
                    cells = next(found for at, (_, found) in results if at == number)
                    _refuse_uncomputed(path, sheet, [cells[column] for column in formulas])
                sheets.setdefault(sheet, []).append(_line(cells))
        return sheets


def _rows(path: Path, results: bool) -> Generator[tuple[str, Any]]:
    import openpyxl  # Slow to import, and few datasets need it.

    count = 0
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=results, keep_links=False)) as book:
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()  # Some programs state them wrongly.
            for cells in sheet.iter_rows():
                if (count := count + len(cells) + 1) > MOST_CELLS:
                    raise InputError(f"{path}: a workbook has at most {MOST_CELLS:,} cells. Save it as CSV.")
                yield sheet.title, cells


def _refuse_uncomputed(path: Path, sheet: str, formulas: list[Any]) -> None:
    for cell in formulas:
        if cell.value is None and cell.data_type == "n":
            raise InputError(
                f"{path}, {sheet}!{cell.coordinate}: the formula has no stored result. Open and save the workbook."
            )


def _line(cells: Any) -> str:
    if not cells:
        return "\n"
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(_text, cells))
    return unicodedata.normalize("NFC", line.getvalue())


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, time):
        value = timedelta(hours=value.hour, minutes=value.minute, seconds=value.second, microseconds=value.microsecond)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        # Excel stores a typed 1:20 as hours and minutes, but shows it as it was typed.
        is_as_typed = not seconds and "s" not in cell.number_format.lower()
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}" + f":{seconds:06.3f}" * (not is_as_typed)
    if isinstance(value, int) and cell.data_type == "n" and set(cell.number_format) == {"0"}:
        return f"{value:0{len(cell.number_format)}}"
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else "; ".join(str(value).strip().splitlines())
