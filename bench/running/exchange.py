"""Let models trained elsewhere compete: folds go out as lists, and predictions come back as records."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from actionbench.bench.config.datasets import Dataset
from actionbench.bench.config.settings import Settings
from actionbench.bench.results.folder import PREDICTIONS, RECORD, ResultsFolder
from actionbench.bench.results.predictions import as_csv, probability_columns, tabulate
from actionbench.bench.results.records import Entry, Record
from actionbench.bench.running.job import majority
from actionbench.bench.splits.files import folds_csv
from actionbench.bench.splits.folds import TEST, Folds
from actionbench.bench.splits.making import describe_data, make_folds
from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.digests import digest
from actionbench.datamodules.errors import InputError, bullets, suggest
from actionbench.datamodules.files import write_text
from actionbench.datamodules.names import as_text, valid_text
from actionbench.datamodules.outputs import OutputFolder
from actionbench.datamodules.tables import Row, read_table


def export_folds(folder: Path, dataset: Dataset, settings: Settings) -> int:
    """Each role of each fold as a manifest, and as a `path index` list unless samples are segments."""
    catalog, (folds, _) = dataset.catalog, make_folds(dataset, settings)
    sources = catalog.sources(max(catalog.modalities))
    table = pd.DataFrame(
        {"id": catalog.ids, "path": [valid_text(str(s.path)) for s in sources], "label": catalog.labels}
    )
    table["group"] = catalog.groups
    if has_segments := any(source.start or source.end for source in sources):
        table["start"], table["end"] = [source.start for source in sources], [source.end for source in sources]
    index = {label: number for number, label in enumerate(catalog.classes)}
    texts = {"classes.txt": "".join(f"{label}\n" for label in catalog.classes), "folds.csv": folds_csv(folds, catalog)}
    for fold in range(len(folds)):
        for role, positions in folds.roles(fold).items():
            texts[f"fold{fold}/{role}.csv"] = as_csv(table.iloc[positions])
            if not has_segments:
                lines = (f"{sources[i].path} {index[catalog.labels[i]]}\n" for i in positions)
                texts[f"fold{fold}/{role}.txt"] = "".join(lines)
    output = OutputFolder(folder)
    output.write(texts, outdated=[name for name in output.written if re.fullmatch(r"fold\d+/\w+\.\w+", name)])
    return len(folds)


def import_predictions(file: Path, name: str, pretraining: str, dataset: Dataset, settings: Settings) -> None:
    """Nothing is written unless every test sample of every fold has exactly one prediction."""
    catalog, (folds, split) = dataset.catalog, make_folds(dataset, settings)
    columns = probability_columns(catalog.classes)
    table = read_table(file, ["sample_id"], ["predicted", "fold", "label", "group", "seed", *columns])
    scored = [column for column in columns if column in table.columns]
    if (scored and scored != columns) or not (scored or "predicted" in table.columns):
        raise InputError(f"{file}: it needs a predicted column, or all of {', '.join(columns)}.")
    by_seed = defaultdict(list)
    for row in table.rows:
        if "seed" in table.columns and not re.fullmatch(r"\d{1,9}", row["seed"]):
            raise row.error(f"the seed {row['seed']!r} is not a whole number.")
        by_seed[int(row["seed"] or settings.seed)].append(row)

    def tabulated(rows: dict[tuple[int, int], Row], fold: int) -> pd.DataFrame:
        tested = folds.roles(fold)["test"]
        probabilities = np.array([_probabilities(rows[fold, i], catalog.classes, scored) for i in tested])
        predictions = tabulate([catalog.samples[i] for i in tested], fold, catalog.classes, probabilities)
        return predictions if scored else predictions.drop(columns=columns)

    indexed = {seed: _by_fold_and_sample(file, rows, catalog, folds) for seed, rows in by_seed.items()}
    tables = {seed: [tabulated(rows, fold) for fold in range(len(folds))] for seed, rows in indexed.items()}
    data, results = describe_data(dataset, frozenset(catalog.modalities)), ResultsFolder(settings.results_dir)
    for seed, by_fold in tables.items():
        source = digest([as_csv(one) for one in by_fold])
        entry = Entry(
            data=data,
            split=split,
            model=name,
            config={},
            source=source,
            seed=seed,
            pretraining=pretraining,
            imported=True,
        )
        for fold, predictions in enumerate(by_fold):
            trained_on = [catalog.labels[i] for i in folds.roles(fold)["train"]]
            record = Record(entry=entry, fold=fold, tested=len(predictions), majority=majority(trained_on))
            with results.lock(entry.name(fold)):
                if not results.has(entry, fold):
                    with results.publishing(entry, fold) as folder:
                        write_text(folder / PREDICTIONS, as_csv(predictions))
                        write_text(folder / RECORD, record.text())


def _by_fold_and_sample(file: Path, rows: Sequence[Row], catalog: Catalog, folds: Folds) -> dict[tuple[int, int], Row]:
    # The exported lists hold paths, so a path names a sample too.
    paths = [as_text(source.path) for source in catalog.sources(max(catalog.modalities))]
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
