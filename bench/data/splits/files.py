"""Save folds, and read saved or hand-made ones."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from actionbench.bench.data.splits.folds import MOST_FOLDS, ROLES, TEST, TRAIN, Folds
from actionbench.bench.data.splits.protocols import add_validation
from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.errors import InputError, bullets
from actionbench.datamodules.files.tables import Row, read_table
from actionbench.datamodules.labels.manifest import SPLITS


def folds_csv(folds: Folds, catalog: Catalog) -> str:
    roles = {f"fold_{fold}": np.array(ROLES)[row] for fold, row in enumerate(folds.table)}
    return pd.DataFrame({"sample_id": catalog.ids, **roles}).to_csv(index=False, lineterminator="\n")


def read_folds(path: Path, catalog: Catalog, seed: int) -> Folds:
    """Read `sample_id` with each sample's test `fold`, or with its role in `fold_0`, `fold_1` and so on."""
    table = read_table(path, ["sample_id"])
    rows = _in_catalog_order(path, table.rows, catalog)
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
    return Folds.of(catalog, add_validation(roles, catalog.groups, catalog.labels, seed), "given")


def _in_catalog_order(path: Path, rows: Sequence[Row], catalog: Catalog) -> list[Row]:
    by_id: dict[str, Row] = {}
    known = set(catalog.ids)
    for row in rows:
        if row["sample_id"] not in known:
            raise row.error(f"the data has no sample {row['sample_id']!r}. Its ids look like {catalog.ids[0]!r}.")
        if (first := by_id.setdefault(row["sample_id"], row)) is not row:
            raise row.error(f"{row['sample_id']!r} is also on line {first.line}.")
    if missing := [name for name in catalog.ids if name not in by_id]:
        raise InputError(f"{path}: it has no row for these samples:{bullets(missing)}")
    return [by_id[name] for name in catalog.ids]


def _role(row: Row, column: str) -> int:
    if row[column] and row[column].casefold() not in SPLITS:
        raise row.error(f"{column} is {row[column]!r}, not train, val, test or empty.")
    return ROLES.index(SPLITS.get(row[column].casefold(), ""))
