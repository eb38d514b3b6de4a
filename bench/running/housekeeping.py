"""Remove, restore and rename the rows of a results folder."""

import shutil
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

from actionbench.bench.records.folder import ResultsFolder
from actionbench.bench.records.record import TITLE
from actionbench.bench.statistics.lookup import only_row
from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import CHANCE, read_tables
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.names import as_text
from actionbench.datamodules.files.writing import write_text

TRASH = ".trash"  # Hidden, so that the leaderboard does not read it.
LONGEST_NAME = 200


def remove_rows(results_dir: Path, names: Sequence[str], table: str | None = None) -> str:
    """Move the rows' records and failures to the trash. Returns the number that restores them."""
    tables = read_tables(results_dir)
    places = _places(results_dir, [only_row(tables, as_text(name), table)[1] for name in names])
    with ResultsFolder(results_dir).lock("leaderboard"):
        number = next(str(n) for n in count(1) if not (results_dir / TRASH / str(n)).exists())
        _move(places, results_dir, results_dir / TRASH / number)
    return number


def restore_rows(results_dir: Path, number: str) -> int:
    """Undo one removal. Returns how many of its fits have been run again since, and so stay in the trash."""
    removals = {folder.name: folder for folder in (results_dir / TRASH).glob("*") if folder.is_dir()}
    places = [place for place, _ in ResultsFolder(removals[number]).contents()] if number in removals else []
    if not places:
        raise InputError(f"{results_dir / TRASH} holds nothing under the number {number}.")
    # The emptied folder stays, so that its number never comes to mean another removal.
    with ResultsFolder(results_dir).lock("leaderboard"):
        vacant = [place for place in places if not (results_dir / place.relative_to(removals[number])).exists()]
        _move(vacant, removals[number], results_dir)
    return len(places) - len(vacant)


def rename_row(results_dir: Path, name: str, title: str, table: str | None = None) -> None:
    """The title lies beside each record and is no part of its identity, so nothing is trained again."""
    title = " ".join(as_text(title).split())
    if not 0 < len(title) <= LONGEST_NAME or not title.isprintable():
        raise InputError(f"A row's name has 1 to {LONGEST_NAME} printable characters.")
    home, row = only_row(read_tables(results_dir), as_text(name), table)
    if not row.found:
        raise InputError(f"{row.name} has only failures, and no record to keep a name in.")
    taken = {CHANCE, *(one for other in home.rows if other is not row for one in (other.name, other.first_name))}
    if title in taken and title != row.first_name:
        raise InputError(f"The name {title} belongs to another row of the table {home.id}.")
    for folder in filter(Path.is_dir, _places(results_dir, [row])):
        if title == row.first_name:
            (folder / TITLE).unlink(missing_ok=True)
        else:
            write_text(folder / TITLE, f"{title}\n")


def _places(results_dir: Path, rows: Sequence[Row]) -> list[Path]:
    """With the further copies that merged folders hold, which would otherwise take a record's place."""
    specs = [spec for row in rows for spec in (row.spec, *(record.spec for record in row.found.values()))]
    wanted = {spec.name(0, "seed") for spec in specs}
    return [place for place, one in ResultsFolder(results_dir).contents() if one.spec.name(0, "seed") in wanted]


def _move(places: Iterable[Path], origin: Path, target: Path) -> None:
    # Through a link, one record can have two paths.
    for place in filter(Path.exists, places):
        destination = target / place.relative_to(origin)
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(place, destination)
