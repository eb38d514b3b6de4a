"""Find rows by the names that a user reads on the leaderboard."""

from collections.abc import Sequence

from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table
from actionbench.datamodules.errors import InputError, bullets, suggest


def named_row(rows: Sequence[Row], name: str) -> Row | None:
    """The variant may be left out where there is one. A renamed row still answers to its first name."""
    matches = (
        [row for row in rows if row.name == name]
        or [row for row in rows if row.first_name == name]
        or [row for row in rows if row.name.startswith(f"{name} (")]
    )
    if len(matches) > 1:
        raise InputError(f"{name} has several rows. Name one of: {', '.join(repr(row.name) for row in matches)}")
    return matches[0] if matches else None


def only_row(tables: Sequence[Table], name: str, wanted: str | None = None) -> tuple[Table, Row]:
    """The one row of that name, finished or not. `wanted` is a table's id, dataset or protocol."""
    if not tables:
        raise InputError("The results folder holds no records.")
    chosen = [t for t in tables if wanted in (None, t.id, t.spec.data.name, t.spec.split.protocol)]
    if not chosen:
        raise InputError(f"There is no table {wanted}. There are:{_listed(tables)}")
    rows = {table: [row for row in table.rows if not row.is_chance] for table in chosen}
    found = {table: row for table in chosen if (row := named_row(rows[table], name))}
    if not found:
        raise InputError(f"There is no row {name}. {suggest(name, {r.name for some in rows.values() for r in some})}")
    if len(found) > 1:
        raise InputError(f"{name} is in several tables. Pick one with --table:{_listed(list(found))}")
    return found.popitem()


def _listed(tables: Sequence[Table]) -> str:
    return bullets([f"{t.id} ({t.spec.data.name}, {t.spec.split.protocol})" for t in tables], most=None)
