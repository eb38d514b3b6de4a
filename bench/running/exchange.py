"""Let models trained elsewhere compete: folds go out as lists, and predictions come back as records."""

import re
from pathlib import Path

import pandas as pd

from actionbench.bench.config.settings import Settings
from actionbench.bench.data.dataset import Dataset
from actionbench.bench.data.splits.files import folds_csv
from actionbench.bench.data.splits.making import describe_data
from actionbench.bench.records.folder import ResultsFolder
from actionbench.bench.records.record import PREDICTIONS, RECORD
from actionbench.bench.records.schema import FitMetadata, RunSpec
from actionbench.bench.records.slices import refresh_slices
from actionbench.bench.running.fitting.draws import Draws
from actionbench.bench.tasks.task import task_named
from actionbench.datamodules.files.digests import digest
from actionbench.datamodules.files.names import valid_text
from actionbench.datamodules.files.outputs import OutputFolder
from actionbench.datamodules.files.writing import as_csv, write_text


def export_folds(folder: Path, dataset: Dataset, settings: Settings) -> int:
    """Each role of each fold as a manifest, and as a `path index` list unless samples are segments."""
    catalog, (folds, _) = dataset.catalog, task_named(settings.task).folds(dataset, settings)
    sources = catalog.sources(dataset.lead)
    table = pd.DataFrame(
        {"id": catalog.ids, "path": [valid_text(str(s.path)) for s in sources], "label": catalog.labels}
    )
    table["group"] = catalog.groups
    if has_segments := any(source.start or source.end for source in sources):
        table["start"], table["end"] = [source.start for source in sources], [source.end for source in sources]
    draws = Draws.of(catalog, folds, settings)
    index = {label: number for number, label in enumerate(catalog.classes)}
    texts = {"classes.txt": "".join(f"{label}\n" for label in catalog.classes), "folds.csv": folds_csv(folds, catalog)}
    for fold in range(len(folds)):
        for role, positions in (draws or folds).roles(fold).items():
            texts[f"fold{fold}/{role}.csv"] = as_csv(table.iloc[positions])
            if not has_segments:
                lines = (f"{sources[i].path} {index[catalog.labels[i]]}\n" for i in positions)
                texts[f"fold{fold}/{role}.txt"] = "".join(lines)
    output = OutputFolder(folder)
    output.write(texts, outdated=[name for name in output.written if re.fullmatch(r"fold\d+/\w+\.\w+", name)])
    return len(folds)


def import_predictions(file: Path, name: str, pretraining: str, dataset: Dataset, settings: Settings) -> None:
    """Nothing is written unless every test sample of every fold has exactly one prediction."""
    catalog, task = dataset.catalog, task_named(settings.task)
    folds, split = task.folds(dataset, settings)
    tables = task.read_imported(file, dataset, folds, settings.seed)
    data, results = describe_data(dataset, frozenset(catalog.modalities)), ResultsFolder(settings.results_dir)
    draws = Draws.of(catalog, folds, settings)
    for seed, by_fold in tables.items():
        source = digest([as_csv(one) for one in by_fold])
        spec = RunSpec(
            task=settings.task,
            data=data,
            split=split,
            model=name,
            config={"protocol": {"per_class": draws.per_class}} if draws else {},
            source=source,
            seed=seed,
            pretraining=pretraining,
            imported=True,
        )
        for fold, predictions in enumerate(by_fold):
            prior = task.prior([catalog.samples[i] for i in folds.roles(fold)["train"]])
            tested, available = len(folds.roles(fold)["test"]), draws.available(fold) if draws else {}
            metadata = FitMetadata(spec=spec, fold=fold, tested=tested, prior=prior, available=available)
            with results.lock(spec.name(fold)):
                if not results.has(spec, fold):
                    with results.publishing(spec, fold) as folder:
                        write_text(folder / PREDICTIONS, as_csv(predictions))
                        write_text(folder / RECORD, metadata.text())
    refresh_slices(results.root, data, catalog)
