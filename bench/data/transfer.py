"""A second dataset to test on, relabelled with the first one's classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from actionbench.bench.config.settings import Settings
from actionbench.bench.console import log
from actionbench.bench.data.dataset import Dataset, read_dataset, refuse_broken_samples
from actionbench.bench.data.duplicates import copies_among
from actionbench.bench.data.info import DatasetInfo
from actionbench.bench.data.splits.making import describe_data
from actionbench.datamodules.base.view import View
from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.errors import InputError, suggest
from actionbench.datamodules.files.tables import read_table
from actionbench.datamodules.modalities import MODALITIES


@dataclass(frozen=True)
class Transfer:
    dataset: Dataset
    info: DatasetInfo


def read_transfer(source: Dataset, target: Dataset, views: Sequence[View], settings: Settings) -> Transfer:
    """Leaves out the target's unmapped classes, its ready-made copies, and its copies of the source's clips."""
    mapping = _label_map(settings.transfer.label_map, target.catalog.classes, source.catalog.classes)
    kept = [replace(s, label=mapping[s.label]) for s in target.catalog.listed if s.label in mapping and not s.is_copy]
    name = target.settings.name
    if not kept:
        raise InputError(
            f"{name} shares no class with {source.settings.name}. "
            "Pass transfer.label_map, a table with the columns label (in the former) and maps_to (in the latter)."
        )
    modalities = frozenset(view.modality for view in views)
    if lacking := sorted(modalities - target.catalog.modalities):
        raise InputError(f"transfer.dataset={name} has no {lacking[0]} data.")
    shared = source.readers.keys() & target.readers.keys()
    readers = {**target.readers} | {
        m: MODALITIES[m].transfer_reader(source.readers[m], target.readers[m]) for m in shared
    }
    for modality in modalities:
        if differing := source.readers[modality].mismatch(readers[modality]):
            raise InputError(f"A model of {source.settings.name} cannot be tested on {name}: their {differing} differ.")
    target = read_dataset(replace(target, catalog=Catalog(kept), readers=readers), views)
    refuse_broken_samples(target, settings.results_dir)

    count, seen = len(source.catalog), set()
    for modality in source.catalog.modalities & target.catalog.modalities:
        if readers[modality] == source.readers[modality]:
            others = target.catalog.sources(modality)
            pairs = copies_among(
                modality, [*source.catalog.sources(modality), *others], readers[modality], source.cache
            )
            keys = {others[other - count].key for one, other in pairs if one < count <= other}
            seen |= {name for name, tested in zip(target.catalog.ids, others, strict=True) if tested.key in keys}
    unseen = [sample for sample in target.catalog.samples if sample.id not in seen]
    if not unseen:
        raise InputError(f"Every usable clip of {name} is a copy of one in {source.settings.name}.")
    copied = len(seen)
    log.info("Transfer to %s: %d samples. %d copies of the training data are left out.", name, len(unseen), copied)
    target = replace(target, catalog=Catalog(unseen))
    data = describe_data(target, modalities)
    return Transfer(target, data.model_copy(update={"excluded": data.excluded + copied}))


def _label_map(file: Path | None, labels: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    if not file:
        return {label: label for label in labels if label in classes}
    mapping: dict[str, str] = {}
    for row in read_table(file, ["label", "maps_to"], []).rows:
        for column, known in (("label", labels), ("maps_to", classes)):
            if row[column] not in known:
                raise row.error(f"the {column} {row[column]!r} is no class. {suggest(row[column], known)}")
        if mapping.setdefault(row["label"], row["maps_to"]) != row["maps_to"]:
            raise row.error(f"{row['label']!r} is mapped twice.")
    return mapping
