"""Make and save a dataset's folds, and describe both for the records."""

import numpy as np

from actionbench.bench.config.settings import Settings
from actionbench.bench.data.dataset import Dataset
from actionbench.bench.data.info import DatasetInfo, SplitInfo
from actionbench.bench.data.splits.extension import extend_folds
from actionbench.bench.data.splits.files import file_name, folds_csv, read_folds, read_saved
from actionbench.bench.data.splits.folds import TRAIN, VAL, Folds
from actionbench.bench.data.splits.protocols import add_validation
from actionbench.datamodules.files.writing import write_text

COSTLY_VALIDATION = 0.18  # Of the training side: one group of five or fewer.


def make_folds(dataset: Dataset, settings: Settings) -> tuple[Folds, SplitInfo]:
    protocol, catalog = settings.protocol, dataset.catalog
    if protocol.folds_file:
        folds = read_folds(protocol.folds_file, catalog, protocol.seed)
    elif protocol.extend:
        folds = extend_folds(read_saved(protocol.extend), catalog, protocol, settings.overrides)
    else:
        if getattr(protocol, "repeats", None) == "auto":
            repeats = dataset.settings.lone_repeats if dataset.grouping.lone_group else 1
            protocol = protocol.model_copy(update={"repeats": repeats})
        folds = protocol.call("protocol", catalog=catalog, seed=protocol.seed)
    split = SplitInfo(
        protocol="folds_file" if protocol.folds_file else protocol.name,
        digest=folds.digest,
        folds=len(folds),
        is_shuffled=folds.kind == "shuffled",
        shared_groups=folds.shared_groups(catalog),
    )
    name = file_name(dataset.settings.name, split.protocol, catalog, folds)
    if not (file := settings.results_dir / "folds" / name).exists():
        write_text(file, folds_csv(folds, catalog))
    return folds, split


def refits(dataset: Dataset, settings: Settings, folds: Folds) -> bool:
    """Whether the tested model is trained again with the validation data. A user's own validation side stays apart."""
    protocol, catalog = settings.protocol, dataset.catalog
    if protocol.name == "official" and {"val", "test"} <= {sample.split for sample in catalog.samples}:
        return False
    if protocol.refit != "auto":
        return protocol.refit
    if np.sum(folds.table == VAL) <= COSTLY_VALIDATION * np.isin(folds.table, (TRAIN, VAL)).sum():
        return False
    if not protocol.folds_file:
        return True
    pooled = list(np.where(folds.table == VAL, TRAIN, folds.table))
    return np.array_equal(add_validation(pooled, catalog.groups, catalog.labels, protocol.seed), folds.table)


def describe_data(dataset: Dataset, modalities: frozenset[str]) -> DatasetInfo:
    catalog = dataset.catalog
    return DatasetInfo(
        name=dataset.settings.name,
        digest=catalog.digest,
        content={modality: catalog.content_digest(modality) for modality in sorted(modalities)},
        samples=len(catalog),
        groups=len(set(catalog.groups)),
        classes=catalog.classes,
        has_groups=dataset.grouping.has_groups,
        excluded=len(dataset.broken),
        simulated=dataset.settings.simulated,
        credit=dataset.settings.credit,
        note=" ".join(filter(None, [dataset.settings.note, dataset.grouping.caveat])),
        lone_group=dataset.grouping.lone_group,
        leak=dataset.settings.leak,
        is_development_set=dataset.settings.development_set,
        all_classes=min(
            (n for n in dataset.settings.class_counts if n >= dataset.listed_classes), default=dataset.listed_classes
        ),
    )
