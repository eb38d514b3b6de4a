"""`actionbench check`: what is in a dataset, and what is wrong with it."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from actionbench.bench.config.settings import Settings
from actionbench.bench.data.dataset import Dataset, list_dataset, read_dataset
from actionbench.bench.grids import Grid
from actionbench.bench.records.earlier_folds import extension_advice
from actionbench.bench.report.formats import spreadsheet_csv
from actionbench.bench.report.sheets import spread_out, write_figures, write_sheet
from actionbench.bench.tasks.task import task_named
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.names import slug
from actionbench.datamodules.files.writing import write_text
from actionbench.datamodules.labels.labelling import ColumnUse
from actionbench.datamodules.modalities import MODALITIES

SHOWN, ROWS_PER_SHEET, CLIPS_PER_CLASS, MOST_SHEETS = 20, 20, 4, 10
LONGEST_VALUE = 40
PICTURES = (*(modality.sheet for modality in MODALITIES.values()), "duplicates")


@dataclass
class Audit:
    folder: Path
    grids: list[Grid] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # What would stop a run.


def audit(settings: Settings) -> Audit:
    listed = list_dataset(settings)
    dataset = read_dataset(listed, [])
    found = Audit(settings.results_dir / "check" / slug(dataset.settings.name))
    for file in found.folder.glob("*.png"):
        if re.fullmatch(rf"({'|'.join(PICTURES)})(_([2-9]|{MOST_SHEETS}))?\.png", file.name):
            file.unlink()
    found.grids += map(_columns, dataset.column_uses)
    if len(dataset.catalog):
        found.grids += [_overview(dataset), _classes(dataset)]
        _add_duplicates(found, dataset, listed)
        labels = np.array(dataset.catalog.labels, dtype=object)
        members = [np.flatnonzero(labels == label) for label in dataset.catalog.classes]
        spread = [spread_out(positions.tolist(), CLIPS_PER_CLASS) for positions in members]
        for modality in sorted(dataset.catalog.modalities):
            name = MODALITIES[modality].sheet
            _write_sheets(found.folder, name, dataset, modality, spread)
            write_figures(found.folder / f"{name}.gif", dataset, modality, [row[0] for row in spread])
        try:
            found.grids.append(_folds(dataset, settings))
        except InputError as error:
            found.faults.append(str(error))
    for modality in sorted(listed.catalog.modalities):
        if columns := listed.readers[modality].columns(listed.catalog.sources(modality)):
            rows = [[path.name, *column] for path, *column in columns]
            note = "One file stands for all with its header."
            found.grids.append(Grid(f"Columns of the {modality} files", ["File", "Column", "Read as"], rows, note))
    if dataset.broken:
        causes = [[cause] for cause in natsorted(set(dataset.broken.values()))]
        found.grids.append(Grid("Broken files", ["File and cause"], causes, dataset.advice))
        if not dataset.settings.skip_broken:
            found.faults.append(
                f"{len(dataset.broken)} of the samples cannot be read. dataset.skip_broken=true leaves them out."
            )
    return found


def _columns(use: ColumnUse) -> Grid:
    rows = [[name, meaning, first[:LONGEST_VALUE]] for name, meaning, first in use.columns]
    return Grid(f"Columns of {use.file.name} ({use.kind})", ["Column", "Read as", "First value"], rows)


def _overview(dataset: Dataset) -> Grid:
    catalog = dataset.catalog
    splits = Counter(sample.split for sample in catalog.samples if sample.split)
    rows = [
        ["Samples", f"{len(catalog):,} readable, {len(dataset.broken):,} broken"],
        ["Classes", str(len(catalog.classes))],
        ["Grouping", dataset.grouping.describe(catalog)],
        ["Samples per group", _range(np.array(list(Counter(catalog.groups).values())), "g")],
        *(
            [f"Seconds of {name}", _range(dataset.summary(name)["seconds"], ".2f")]
            for name in sorted(catalog.modalities)
        ),
        *(["Repaired", repair] for repair in dataset.repairs()),
        ["Official split", ", ".join(f"{count:,} {name}" for name, count in sorted(splits.items())) or "none"],
    ]
    return Grid(dataset.settings.name + " (simulated)" * dataset.settings.simulated, ["What", "Found"], rows)


def _classes(dataset: Dataset) -> Grid:
    seconds = dataset.summary(dataset.lead)["seconds"]
    table = pd.DataFrame({"label": dataset.catalog.labels, "group": dataset.catalog.groups, "seconds": seconds})
    by_label = table.groupby("label")
    rows = [
        [label, f"{len(part):,}", f"{part['group'].nunique():,}", _range(part["seconds"].to_numpy(), ".2f")]
        for label in dataset.catalog.classes
        for part in [by_label.get_group(label)]
    ]
    return Grid("Classes", ["Class", "Samples", "Groups", "Duration, s"], rows)


def _add_duplicates(found: Audit, dataset: Dataset, listed: Dataset) -> None:
    catalog, modality = dataset.catalog, dataset.lead
    sources = catalog.sources(modality)
    given_group = dict(zip(listed.catalog.ids, listed.catalog.groups, strict=True))

    def across_groups(pair: tuple[int, int]) -> bool:
        return given_group[catalog.ids[pair[0]]] != given_group[catalog.ids[pair[1]]]

    pairs = sorted(dataset.copies(), key=across_groups, reverse=True)
    header = ["sample_id", "duplicate_id", "kind", "same_group", "same_label"]
    rows = [
        [
            *(catalog.ids[one], catalog.ids[other]),
            "exact" if sources[one].key == sources[other].key else "near",
            "no" if across_groups((one, other)) else "yes",
            "yes" if catalog.labels[one] == catalog.labels[other] else "no",
        ]
        for one, other in pairs
    ]
    write_text(found.folder / "duplicates.csv", spreadsheet_csv(pd.DataFrame(rows, columns=header)))
    _write_sheets(found.folder, "duplicates", dataset, modality, [list(pair) for pair in pairs])
    policy = "Runs keep each pair in one fold." if dataset.settings.merge_duplicates else "merge_duplicates is off."
    note = f"{len(pairs):,} pairs, {sum(map(across_groups, pairs)):,} of them across groups. {policy}"
    found.grids.append(Grid("Duplicates", header, rows[:SHOWN], note if pairs else "None found."))


def _folds(dataset: Dataset, settings: Settings) -> Grid:
    catalog, (folds, split) = dataset.catalog, task_named(settings.task).folds(dataset, settings)
    rows = []
    for fold in range(min(len(folds), SHOWN)):
        roles = folds.roles(fold)
        tested, trained = (Counter(catalog.labels[i] for i in roles[role]) for role in ("test", "train"))
        per_class = _range(np.array([tested[label] for label in catalog.classes]), "g")
        groups = len({catalog.groups[i] for i in roles["test"]})
        untrained = ", ".join(label for label in catalog.classes if not trained[label]) or "none"
        rows.append([str(fold), *(f"{len(part):,}" for part in roles.values()), f"{groups:,}", per_class, untrained])
    header = ["Fold", "Train", "Val", "Test", "Test groups", "Tested per class", "Classes not in training"]
    note = f"{len(folds)} folds. {split.shared_groups:,} groups lie on two sides of a split."
    return Grid(
        f"Folds of {split.protocol}", header, rows, f"{note} {extension_advice(catalog, settings, folds)}".strip()
    )


def _write_sheets(folder: Path, name: str, dataset: Dataset, modality: str, rows: list[list[int]]) -> None:
    for page, start in enumerate(range(0, len(rows), ROWS_PER_SHEET)[:MOST_SHEETS], 1):
        write_sheet(
            folder / f"{name}{f'_{page}' if page > 1 else ''}.png",
            dataset,
            modality,
            rows[start : start + ROWS_PER_SHEET],
        )


def _range(values: np.ndarray, style: str) -> str:
    return f"{values.min():{style}} to {values.max():{style}}, median {np.median(values):{style}}"
