"""Read the labels or probabilities that a model trained elsewhere gave."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from actionbench.bench.data.splits.folds import TEST, Folds
from actionbench.bench.tasks.clip.predictions import probability_columns, tabulate
from actionbench.datamodules.errors import InputError, bullets, suggest
from actionbench.datamodules.files.names import as_text
from actionbench.datamodules.files.tables import Row, read_table

if TYPE_CHECKING:
    from actionbench.bench.data.dataset import Dataset


def read_imported(file: Path, dataset: Dataset, folds: Folds, seed: int) -> dict[int, list[pd.DataFrame]]:
    """Every test sample of every fold has exactly one prediction."""
    catalog = dataset.catalog
    columns = probability_columns(catalog.classes)
    table = read_table(file, ["sample_id"], ["predicted", "fold", "label", "group", "seed", *columns])
    scored = [column for column in columns if column in table.columns]
    if (scored and scored != columns) or not (scored or "predicted" in table.columns):
        raise InputError(f"{file}: it needs a predicted column, or all of {', '.join(columns)}.")
    by_seed = defaultdict(list)
    for row in table.rows:
        if "seed" in table.columns and not re.fullmatch(r"\d{1,9}", row["seed"]):
            raise row.error(f"the seed {row['seed']!r} is not a whole number.")
        by_seed[int(row["seed"] or seed)].append(row)

    def tabulated(rows: dict[tuple[int, int], Row], fold: int) -> pd.DataFrame:
        tested = folds.roles(fold)["test"]
        probabilities = np.array([_probabilities(rows[fold, i], catalog.classes, scored) for i in tested])
        predictions = tabulate([catalog.samples[i] for i in tested], fold, catalog.classes, probabilities)
        return predictions if scored else predictions.drop(columns=columns)

    indexed = {seed: _by_fold_and_sample(file, rows, dataset, folds) for seed, rows in by_seed.items()}
    return {seed: [tabulated(rows, fold) for fold in range(len(folds))] for seed, rows in indexed.items()}


def _by_fold_and_sample(file: Path, rows: Sequence[Row], dataset: Dataset, folds: Folds) -> dict[tuple[int, int], Row]:
    catalog = dataset.catalog
    # The exported lists hold paths, so a path names a sample too.
    paths = [as_text(source.path) for source in catalog.sources(dataset.lead)]
    position_of = {path: i for i, path in enumerate(paths)} if len(set(paths)) == len(paths) else {}
    position_of |= {name: i for i, name in enumerate(catalog.ids)}
    found: dict[tuple[int, int], Row] = {}
    for row in rows:
        name = row["sample_id"]
        if (position := position_of.get(name)) is None:
            raise row.error(f"the data has no sample {name!r}. Its ids look like {catalog.ids[0]!r}.")
        tested_in = [str(fold) for fold in np.flatnonzero(folds.table[:, position] == TEST)]
        fold = row["fold"] or (tested_in[0] if len(tested_in) == 1 else "")
        if fold not in tested_in:
            raise row.error(f"{name} is tested in fold {' and '.join(tested_in) or 'none'}, but its fold is {fold!r}.")
        if row["label"] and _class(row, "label", catalog.classes) != catalog.labels[position]:
            raise row.error(f"{name} has the label {catalog.labels[position]!r} here, not {row['label']!r}.")
        if (first := found.setdefault((int(fold), position), row)) is not row:
            raise row.error(f"{name} is also on line {first.line}.")
    expected = np.argwhere(folds.table == TEST).tolist()
    if missing := [f"{catalog.ids[i]} (fold {fold})" for fold, i in expected if (fold, i) not in found]:
        raise InputError(f"{file}: {len(missing)} test samples have no prediction:{bullets(missing)}")
    return found


def _class(row: Row, column: str, classes: Sequence[str]) -> str:
    """A class by name, or by its index where no name is a number."""
    text = row[column]
    if text in classes:
        return text
    if text.isdecimal() and int(text) < len(classes) and not any(name.isdecimal() for name in classes):
        return classes[int(text)]
    raise row.error(f"{column} is {text!r}, which is no class. {suggest(text, classes)}")


def _probabilities(row: Row, classes: Sequence[str], columns: Sequence[str]) -> np.ndarray:
    if not columns:
        return np.eye(1, len(classes), classes.index(_class(row, "predicted", classes)))[0]
    try:
        values = np.array([float(row[column].replace(",", ".")) for column in columns])
    except ValueError as error:
        raise row.error(f"a probability is not a number ({error}).") from error
    if not (values.min() >= 0 and abs(values.sum() - 1) < 0.02):
        raise row.error("its probabilities do not add up to 1. Apply a softmax to raw scores first.")
    if row["predicted"] and values[classes.index(_class(row, "predicted", classes))] < values.max():
        raise row.error(f"predicted is {row['predicted']!r}, but another class has a higher probability.")
    return values / values.sum()
