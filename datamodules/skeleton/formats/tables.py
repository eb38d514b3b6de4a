"""A clip's table: a row per frame or per joint, DeepLabCut's, or bare numbers."""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from actionbench.datamodules.files.numeric_tables import LongTable, has_decimal_commas, read_head
from actionbench.datamodules.files.tables import HEADER_WITHIN_LINES, SEPARATORS, read_lines
from actionbench.datamodules.skeleton.formats import clock, deeplabcut, table_rows
from actionbench.datamodules.skeleton.formats.joint_names import AXES, JointsError, by_name
from actionbench.datamodules.skeleton.formats.recording import Recording
from actionbench.datamodules.skeleton.formats.table_columns import Body, Columns, columns_in, joint_and_axis
from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.limits import MOST_NUMBERS, check_limit

SUFFIXES = (".csv", ".tsv", ".txt")
DEEPLABCUT = "DeepLabCut's table"
MOST_BYTES = 2**30
MOST_OTHER_POINTS = 8
NUMBER = re.compile(r"(?i)[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|")
NO_HEADER = "no line names an x and a y, as in frame,landmark,x,y or frame,nose_x,nose_y, and none is all numbers"


def read(path: Path, layout: Layout) -> Recording:
    check_limit(path.stat().st_size, MOST_BYTES, "bytes")
    with path.open("rb") as file:
        lines, encoding = read_head(path, file)
        if not (found := find_header(lines, layout)):
            raise ValueError(NO_HEADER)
        skipped, separator, columns = found
        has_commas = has_decimal_commas(lines, skipped - 1, separator)
        table = LongTable(path, encoding, separator, skipped, len(columns.headings), has_commas)
        text = [place for role, place in columns.roles.items() if role in ("person", "joint", "type")]
        numeric = {place: heading for place, heading in enumerate(columns.headings) if place not in text}
        # The first of them tells a repeated header, so it must have a heading.
        first = next(iter(columns.values.values()))[0] if columns.values else len(numeric) - 1
        chunks, count = [], 0
        for rows in table.chunks(file, {first: numeric[first]} | numeric, text):
            check_limit(count := count + rows.size, MOST_NUMBERS, "cells")
            chunks.append(rows)
    rows = pd.concat(chunks) if chunks else pd.DataFrame(columns=range(table.width))
    others = set(range(table.width)).difference(*(axes.values() for axes in columns.values.values()))
    if not columns.is_long and not (rows[list(others)].notna().any(axis=None) if columns.values else columns.roles):
        rows = _with_empty_rows(path, rows, skipped, separator)
    try:
        recording = table_rows.recording_of(rows, columns, layout, table.numbers)
    except JointsError as error:
        if columns.kind != DEEPLABCUT:
            raise
        cause = re.sub(r"\. Pass .*", ".", str(error))
        raise ValueError(f"{cause} Pass DeepLabCut's config.yaml, or this file, as in dataset.layout={path}") from error
    return replace(recording, fps=recording.fps or clock.rate_of(deeplabcut.stated_rate(path)))


def from_records(rows: pd.DataFrame, layout: Layout) -> Recording:
    """A table that was saved as JSON."""
    if not (columns := columns_in(list(rows.columns))):
        raise ValueError("its records have an x and no y")
    rows = rows.set_axis(range(rows.shape[1]), axis=1).set_axis(rows.index + 1)
    return table_rows.recording_of(rows, columns, layout, lambda _, cells: cells.astype(float))


def has_x(heading: str) -> bool:
    return (found := joint_and_axis(heading)) is not None and found[1] == 0


def names_joints(columns: Columns, layout: Layout) -> bool:
    """Whether its x and y are of joints, and not of a ball or of a sensor's axes."""
    if columns.is_long:
        return "joint" in columns.roles
    names = [joint for _, joint in columns.values]
    return columns.kind == DEEPLABCUT or max(by_name(names, layout), default=-1) >= 0 or len(names) > MOST_OTHER_POINTS


def find_header(lines: Sequence[str], layout: Layout) -> tuple[int, str, Columns] | None:
    """How many lines come before the numbers, the separator and the columns."""
    if found := deeplabcut.header(lines):
        return found[0] + 1, found[1], _of_deeplabcut(found[2])
    header = None
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        separator, cells = _split(line)
        numbers = sum(bool(cell and NUMBER.fullmatch(cell)) for cell in cells)
        if header and numbers:
            break
        if columns := columns_in(cells):  # A title may speak of x and y too, so the last such line counts.
            header = number + 1, separator, columns
        elif len(cells) >= 2 * len(layout.joints) and numbers and all(map(NUMBER.fullmatch, cells)):
            # pandas heads unnamed columns with their numbers.
            is_header = [cell for cell in cells if cell] == [*map(str, range(len(cells) - (not cells[0])))]
            start = number + 1 if is_header else next(n for n in range(number + 1) if _is_empty(lines[n:number]))
            roles = {"frame": 0} if len(cells) % len(layout.joints) == 1 else {}
            headings = [f"column {place + 1}" for place in range(len(cells))]
            return start, separator, Columns("a table of bare numbers", headings, roles)
    return header


def _split(line: str) -> tuple[str, list[str]]:
    """Its separator and cells. Commas may be decimal, and spaces part cells only where nothing else does."""
    separator = max(SEPARATORS, key=lambda s: line.count(s) * (1 if s == "," else 3))
    if separator not in line:
        return " ", line.split()
    return separator, [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _of_deeplabcut(headings: Sequence[deeplabcut.Heading]) -> Columns:
    values: dict[Body, dict[int, int]] = {}
    for place, (individual, part, coordinate) in deeplabcut.of_animals(headings).items():
        axis = AXES.get(coordinate.casefold())
        if axis is not None and values.setdefault((individual, part), {}).setdefault(axis, place) != place:
            raise ValueError(f"the column {part} {coordinate} occurs twice")
    if not values or not all(axes.keys() >= {0, 1} for axes in values.values()):
        raise ValueError("its row of coords does not give each body part an x and a y")
    names = ["coords", *(" ".join(filter(None, heading)) for heading in headings)]
    return Columns(DEEPLABCUT, names, {"frame": 0}, values)


def _is_empty(lines: Sequence[str]) -> bool:
    return not any(line.strip(f'{SEPARATORS} "\n') for line in lines)


def _with_empty_rows(path: Path, rows: pd.DataFrame, skipped: int, separator: str) -> pd.DataFrame:
    """In a table of joints alone, a row of empty cells is a frame with nobody in it. A blank line is none."""
    lines = enumerate(read_lines(path)[skipped:], skipped + 1)
    empty = [n for n, line in lines if separator in line.strip(" ") and not re.search(r"(?i)[^\W_nalu]", line)]
    return rows.reindex(np.union1d(rows.index, empty).astype(int))
