"""Turn a dataset's config into a catalog that is safe to split."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from actionbench.bench.config.settings import DatasetSettings, Settings
from actionbench.bench.console import progress
from actionbench.bench.data.duplicates import copies_of
from actionbench.bench.data.groups import Grouping, named_groups, overlapping
from actionbench.bench.data.overruns import overruns, wrong_units
from actionbench.bench.data.readers import readers_of
from actionbench.bench.data.splits.extension import marked_as_known
from actionbench.datamodules.base.reader import PAST_THE_END, Reader
from actionbench.datamodules.base.view import View
from actionbench.datamodules.caching.cache import Rows, ViewCache
from actionbench.datamodules.catalog import MOST_CLASSES, MOST_SAMPLES, Catalog, Sample, Source
from actionbench.datamodules.errors import InputError, LayoutError, bullets, suggest
from actionbench.datamodules.files.names import as_text, slug
from actionbench.datamodules.files.writing import write_text
from actionbench.datamodules.labels.label_map import read_label_map
from actionbench.datamodules.labels.labelling import ColumnUse, Labelling
from actionbench.datamodules.labels.listing import matching
from actionbench.datamodules.labels.spelling import refuse_unclear_labels
from actionbench.datamodules.modalities import leading

log = logging.getLogger(__name__)

BROKEN_SHOWN = 100
LIMB_LABELS = "labels for upper and lower limbs"


@dataclass(frozen=True)
class Dataset:
    settings: DatasetSettings
    catalog: Catalog
    readers: Mapping[str, Reader]
    cache: ViewCache
    grouping: Grouping
    broken: Mapping[str, str]  # The cause, by the id of each sample that was left out.
    listed_classes: int = 0  # Before `dataset.classes` kept some.
    column_uses: Sequence[ColumnUse] = ()
    unit_advice: str = ""  # For segments that lie beyond their recordings.
    cut_segments: int = 0  # Those that end after their recordings do.

    @cached_property
    def offers(self) -> set[str]:
        """What it has for a model, in words."""
        has_limbs = all(sample.limbs for sample in self.catalog.samples)
        read = (self.readers[modality].offers for modality in self.catalog.modalities)
        return {*map(data_of, self.catalog.modalities), *[LIMB_LABELS] * has_limbs}.union(*read)

    @property
    def lead(self) -> str:
        """The modality whose file stands for a sample."""
        return leading(self.catalog.modalities)

    def rows(self, view: View) -> Rows:
        return self.cache.rows(self.readers[view.modality], view, self.catalog.sources(view.modality))

    def summary(self, modality: str) -> np.ndarray:
        return self.rows(self.readers[modality].summaries[0])(np.arange(len(self.catalog)))

    def repairs(self) -> list[str]:
        """What the readers had to mend, in words."""
        summaries = map(self.summary, sorted(self.catalog.modalities))
        counts = {
            name: table[name]
            for table in summaries
            for name in table.dtype.names or ()
            if table[name].dtype.kind == "i"
        }
        mended = [f"{n.sum():,} {name}, in {np.count_nonzero(n):,} samples" for name, n in counts.items() if n.any()]
        return mended + [f"{self.cut_segments:,} of the segments cut at the recording's end"] * bool(self.cut_segments)

    @property
    def advice(self) -> str:
        """What may mend its broken samples."""
        return self.unit_advice * any(PAST_THE_END in cause for cause in self.broken.values())

    def copies(self) -> list[tuple[int, int]]:
        return copies_of(self.catalog, self.readers, self.cache)


def data_of(modality: str) -> str:
    return f"{modality} data"


def list_dataset(settings: Settings) -> Dataset:
    """List the samples, without opening any."""
    dataset = settings.dataset
    manifest = dataset.manifest.expanduser() if dataset.manifest else None
    if manifest and dataset.root and not matching(manifest) and matching(dataset.root / manifest):
        manifest = dataset.root / manifest
    if manifest and not matching(manifest):
        raise InputError(f"The manifest {manifest} does not exist.")
    manifest = manifest.absolute() if manifest else None
    manifest_folder = manifest.parent if manifest and not manifest.is_dir() else manifest
    root = dataset.root or manifest_folder or settings.data_dir / dataset.name
    readers = readers_of(dataset)
    labelling = Labelling(dataset, readers, read_label_map(dataset.label_map), [*map(as_text, dataset.classes or [])])
    offered = {"root": root, "manifest": manifest, "cache_dir": settings.cache_dir, "readers": readers}
    try:
        samples = dataset.call("dataset", **offered, labelling=labelling)
    except LayoutError as error:
        raise InputError(f"{error}\n\n{dataset.about.strip()}\nThen pass that folder as dataset.root.") from error
    samples = [_as_text(sample, labelling) for sample in samples]
    broken = _bad_rows(labelling)
    labelling.refuse_unused()
    listed_classes = len({sample.label for sample in samples})
    samples = _of_classes(samples, dataset, broken)

    refuse_unclear_labels(((sample.label, f"The sample {sample.id}") for sample in samples), is_mapped=True)
    samples, grouping = named_groups(samples)
    catalog = Catalog(marked_as_known(samples, settings.protocol.extend) if settings.protocol.extend else samples)
    if len(catalog) > MOST_SAMPLES or len(catalog.classes) > MOST_CLASSES:
        raise InputError(
            f"{dataset.name} has {len(catalog):,} samples in {len(catalog.classes):,} classes. "
            f"The limits are {MOST_SAMPLES:,} and {MOST_CLASSES:,}."
        )
    readers |= {name: readers[name].suited_to(catalog.sources(name)) for name in catalog.modalities & readers.keys()}
    cache = ViewCache(settings.cache_dir, settings.cache_views)
    if unread := sorted(catalog.modalities - readers.keys()):
        raise InputError(f"{dataset.name} has {unread[0]} data. Skeletons need a layout, and imu needs sensors.")
    return Dataset(
        dataset, catalog, readers, cache, grouping, broken, listed_classes, labelling.column_uses, labelling.unit_advice
    )


def read_dataset(dataset: Dataset, views: Sequence[View]) -> Dataset:
    """Cache the views, set broken samples aside, and put duplicates and overlapping segments in one group."""
    catalog = dataset.catalog.hashed(dataset.cache.folder, {name: r.files for name, r in dataset.readers.items()})
    broken = dict(dataset.broken)
    for modality in sorted(catalog.modalities):
        sources = catalog.sources(modality)
        wanted = [view for view in (*dataset.readers[modality].summaries, *views) if view.modality == modality]
        with progress(f"Reading {dataset.settings.name}") as advance:
            causes = dataset.cache.fill(dataset.readers[modality], wanted, sources, advance)
        broken |= {name: causes[s] for name, s in zip(catalog.ids, sources, strict=True) if s in causes}
    catalog = Catalog(sample for sample in catalog.listed if sample.id not in broken)
    overrun = overruns(catalog, dataset.readers, dataset.cache) if len(catalog) else {}
    if in_other_units := wrong_units(catalog, overrun):
        broken |= in_other_units
        catalog = Catalog(sample for sample in catalog.listed if sample.id not in broken)
    if len(catalog):
        merges = dataset.settings.merge_duplicates
        copies = copies_of(catalog, dataset.readers, dataset.cache) if merges else []
        catalog = catalog.joined([*copies, *overlapping(catalog, dataset.readers, by_content=merges)])
    return replace(dataset, catalog=catalog, broken=broken, cut_segments=len(overrun) - len(in_other_units))


def load_dataset(settings: Settings) -> Dataset:
    dataset = read_dataset(list_dataset(settings), [])
    refuse_broken_samples(dataset, settings.results_dir)
    return dataset


def refuse_broken_samples(dataset: Dataset, results_dir: Path) -> None:
    name, causes = dataset.settings.name, sorted(set(dataset.broken.values()))
    if causes:
        shown = bullets(causes, BROKEN_SHOWN)
        if len(causes) > BROKEN_SHOWN:
            write_text(listing := results_dir / "check" / slug(name) / "broken.txt", "\n".join(causes) + "\n")
            shown += f", all listed in {listing}"
        found = f"{len(dataset.broken)} of the samples in {name} cannot be read:{shown}\n{dataset.advice}".strip()
        if not dataset.settings.skip_broken:
            raise InputError(f"{found}\nRepair them, or leave them out with dataset.skip_broken=true.")
        log.warning("%s\nThey are left out, and the leaderboard says so.", found)
    if not len(dataset.catalog):
        raise InputError(f"{name} has no samples that can be read.")


def _bad_rows(labelling: Labelling) -> dict[str, str]:
    """By a name that no sample has. A row of a class that is left out breaks nothing."""
    rows = [row for row in labelling.bad_rows if labelling.keeps(row.label)]
    return {f"{row.place} ({number})": str(row) for number, row in enumerate(rows)}


def _as_text(sample: Sample, labelling: Labelling) -> Sample:
    """With its class as its label. A user's own listing may give numbers for names, and text for paths."""
    if sample.split not in ("", "train", "val", "test"):
        raise InputError(f"The sample {sample.id} has the split {sample.split!r}, not train, val or test.")
    sources = {modality: _absolute(source) for modality, source in sample.sources.items()}
    label = sample.label[0] if isinstance(sample.label, list | tuple) and len(sample.label) == 1 else sample.label
    # Not `is None` alone: pandas gives NaN for an empty cell.
    label, group = ("" if name is None or name != name else as_text(name) for name in (label, sample.group))
    fields: dict[str, Any] = {
        "id": as_text(sample.id),
        "label": labelling.class_of(label),
        "group": group,
        "sources": sources,
    }
    return sample if all(getattr(sample, name) == fields[name] for name in fields) else replace(sample, **fields)


def _absolute(source: Source) -> Source:
    is_absolute = isinstance(source.path, Path) and source.path.is_absolute()
    return source if is_absolute else replace(source, path=Path(source.path).absolute())


def _of_classes(samples: list[Sample], dataset: DatasetSettings, broken: Mapping[str, str]) -> list[Sample]:
    labels = {sample.label for sample in samples}
    if not samples:
        raise InputError(f"{dataset.name} has no samples.")
    wanted = [as_text(label) for label in dataset.classes or []]
    if unknown := [label for label in wanted if label not in labels]:
        bad_rows = f" These rows give no sample:{bullets(list(broken.values()))}" * bool(broken)
        raise InputError(f"{dataset.name} has no class {unknown[0]}. {suggest(unknown[0], labels)}{bad_rows}")
    kept = set(wanted or labels)
    return [sample for sample in samples if sample.label in kept]
