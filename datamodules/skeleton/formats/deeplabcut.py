"""DeepLabCut's files: the rows that head its CSV, what it writes beside one, and a project's body parts."""

import csv
import pickletools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from actionbench.datamodules.files.tables import HEADER_WITHIN_LINES, SEPARATORS

ENDINGS = re.compile(r"(_(el|bx|sk|ctd|filtered|meta|full|assemblies|skeleton))+$")
MOST_META_BYTES = 2**22
LANDSCAPE = "single"  # The individual that holds a project's unique body parts, such as the corners of a cage.

Heading = tuple[str, str, str]  # Individual, body part and coordinate.


def header(lines: Sequence[str]) -> tuple[int, str, list[Heading]] | None:
    """Its last line from 0, the separator, and what each column after the frame's holds."""
    rows: dict[str, list[str]] = {}
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        if match := re.match(rf'(?i)\W*?(individuals|bodyparts|coords)[" ]*([{SEPARATORS}])', line):
            cells = next(csv.reader([line], delimiter=match[2], skipinitialspace=True))
            rows[match[1].casefold()] = [cell.strip() for cell in cells[1:]]
            if rows.keys() >= {"bodyparts", "coords"}:
                individuals = rows.get("individuals", [""] * len(rows["coords"]))
                return number, match[2], list(zip(individuals, rows["bodyparts"], rows["coords"], strict=False))
    return None


def of_animals(headings: Sequence[Heading]) -> dict[int, Heading]:
    """By their positions in a row."""
    named = {place: heading for place, heading in enumerate(headings, 1) if heading[1]}
    return {place: heading for place, heading in named.items() if heading[0] != LANDSCAPE} or named


def meta_file(table: Path) -> Path | None:
    if "DLC" not in table.stem or table.suffix != ".csv":
        return None
    meta = table.with_name(f"{_analysis(table).name}_meta.pickle")
    return meta if meta.is_file() else None


def stated_rate(table: Path) -> float | None:
    """From the _meta.pickle beside it. That may hold objects of any library, so it is scanned and never loaded."""
    if not (meta := meta_file(table)):
        return None
    with meta.open("rb") as file:
        steps = pickletools.genops(file.read(MOST_META_BYTES))
        values = (value for step, value, _ in steps if not re.search("PUT|MEMOIZE|FRAME", step.name))
        return next((rate for key, rate in pairwise(values) if key == "fps" and isinstance(rate, int | float)), None)


def companions(files: Iterable[Path]) -> set[Path]:
    """All but one of the files that are of one video's analysis. The table that was filtered last stands for them."""
    analyses = defaultdict(list)
    for file in files:
        if "DLC" in file.stem:
            analyses[_analysis(file)].append(file)
    others: set[Path] = set()
    for written in analyses.values():
        tables = [file for file in written if file.suffix == ".csv" and not file.stem.endswith("_skeleton")]
        if kept := tables or [file for file in written if file.suffix == ".h5"]:
            others |= set(written) - {max(kept, key=lambda file: len(file.stem))}
    return others


def _analysis(file: Path) -> Path:
    return file.with_name(ENDINGS.sub("", file.stem))


def layout_of_table(headings: Sequence[Heading]) -> dict[str, Any]:
    """A layout's fields. A table tells no bones."""
    animals = of_animals(headings).values()
    dimensions = "3" if any(axis == "z" for _, _, axis in animals) else "2"
    return _layout(list(dict.fromkeys(part for _, part, _ in animals)), []) | {"dimensions": dimensions}


def layout_of_project(config: dict[str, Any]) -> dict[str, Any]:
    """A layout's fields, from config.yaml."""
    parts = config["bodyparts"] if isinstance(config["bodyparts"], list) else config.get("multianimalbodyparts") or []
    return _layout(parts, [bone for bone in config.get("skeleton") or [] if all(part in parts for part in bone)])


def _layout(parts: list[str], bones: list[list[str]]) -> dict[str, Any]:
    return {"joints": parts, "bones": bones, "up": "-y", "dimensions": "2"}
