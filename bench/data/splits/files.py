"""Save folds, and read saved or hand-made ones."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from actionbench.bench.data.splits.folds import MOST_FOLDS, ROLES, TEST, TRAIN, Folds
from actionbench.bench.data.splits.protocols import add_validation
from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.errors import InputError, bullets
from actionbench.datamodules.files.digests import digest
from actionbench.datamodules.files.names import slug
from actionbench.datamodules.files.tables import Row, read_table
from actionbench.datamodules.files.writing import as_csv
from actionbench.datamodules.labels.spelling import SPLITS


@dataclass(frozen=True)
class SavedFolds:
    """A folds file as it stands, whatever has happened to the data since."""

    path: Path
    rows: list[Row]
    ids: list[str]
    groups: list[str]  # Empty names, where the file has no such column.
    table: np.ndarray  # As in Folds, with the samples in the file's order.


def file_name(dataset: str, protocol: str, catalog: Catalog, folds: Folds) -> str:
    return f"{slug(dataset, protocol)}-{digest(catalog.ids, folds.digest)[:12]}.csv"


def protocol_in_name(path: Path) -> str:
    """The protocol that made a file, unless that has been renamed or was given."""
    match = re.fullmatch(r"\w+-(\w+)-[0-9a-f]{12}", path.stem)
    return match[1] if match and match[1] != "folds_file" else ""


def folds_csv(folds: Folds, catalog: Catalog) -> str:
    roles = {f"fold_{fold}": np.array(ROLES)[row] for fold, row in enumerate(folds.table)}
    return as_csv(pd.DataFrame({"sample_id": catalog.ids, **roles, "group": catalog.groups}))


def read_saved(path: Path) -> SavedFolds:
    """Read `sample_id` with each sample's test `fold`, or with its role in `fold_0`, `fold_1` and so on."""
    table = read_table(path, ["sample_id"])
    rows = table.rows
    by_id: dict[str, Row] = {}
    for row in rows:
        if (first := by_id.setdefault(row["sample_id"], row)) is not row:
            raise row.error(f"{row['sample_id']!r} is also on line {first.line}.")
    names = {name.casefold(): name for name in table.columns}
    if columns := natsorted(name for plain, name in names.items() if plain.startswith(("fold_", "fold "))):
        roles = [np.array([_role(row, column) for row in rows]) for column in columns]
    elif "fold" in names:
        if blank := [row for row in rows if not row[names["fold"]]]:
            raise blank[0].error("the fold is missing.")
        tested_in = np.array([row[names["fold"]] for row in rows])
        folds = natsorted(set(tested_in))
        if len(folds) > MOST_FOLDS:
            raise InputError(f"{path}: it names {len(folds):,} folds, and the limit is {MOST_FOLDS:,}.")
        roles = [np.where(tested_in == fold, TEST, TRAIN) for fold in folds]
    else:
        raise InputError(f"{path}: it needs a column named fold, or columns named fold_0, fold_1 and so on.")
    groups = [row[names.get("group", "group")] for row in rows]
    return SavedFolds(path, rows, list(by_id), groups, np.array(roles, np.int8))


def read_folds(path: Path, catalog: Catalog, seed: int) -> Folds:
    """The file's folds, which must be for exactly these samples."""
    saved = read_saved(path)
    roles = list(saved.table[:, _in_catalog_order(saved, catalog)])
    return Folds.of(catalog, add_validation(roles, catalog.groups, catalog.labels, seed), "given")


def extend_override(path: Path) -> str:
    return shlex.quote(f"protocol.extend={path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}")


def _in_catalog_order(saved: SavedFolds, catalog: Catalog) -> list[int]:
    position, known = {name: i for i, name in enumerate(saved.ids)}, set(catalog.ids)
    advice = f"If the data has changed since, pass {extend_override(saved.path)} in place of protocol.folds_file."
    for name, row in zip(saved.ids, saved.rows, strict=True):
        if name not in known:
            raise row.error(f"the data has no sample {name!r}. Its ids look like {catalog.ids[0]!r}. {advice}")
    if missing := [name for name in catalog.ids if name not in position]:
        raise InputError(f"{saved.path}: it has no row for these samples:{bullets(missing)}\n{advice}")
    return [position[name] for name in catalog.ids]


def _role(row: Row, column: str) -> int:
    if row[column] and row[column].casefold() not in SPLITS:
        raise row.error(f"{column} is {row[column]!r}, not train, val, test or empty.")
    return ROLES.index(SPLITS.get(row[column].casefold(), ""))
