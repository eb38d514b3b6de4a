"""The user's own features: a file per sample, or one matrix with a row per row of a manifest."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from actionbench.datamodules.base.reader import Reader
from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.features.formats import FORMATS, open_array
from actionbench.datamodules.features.reader import FeatureReader, FeatureView, row_source
from actionbench.datamodules.files.finding import PathFinder
from actionbench.datamodules.labels import listing
from actionbench.datamodules.video.datasets import clips, folders

MODALITY = FeatureView.modality


def list_samples(
    root: Path,
    readers: dict[str, Reader],
    manifest: Path | None = None,
    group_pattern: str | None = None,
    matrix_file: Path | None = None,
) -> list[Sample]:
    reader = cast(FeatureReader, readers[MODALITY])
    if matrix_file:
        # Several lists would leave the order of the rows open.
        manifest = manifest or root / listing.MANIFEST
        if not manifest.is_file():
            raise InputError("dataset.matrix_file needs its rows' labels in one table, as dataset.manifest.")
    samples = listing.list_user_samples(root, manifest, MODALITY, reader.find, needs_groups=not group_pattern)
    samples = listing.grouped(samples, _group_in_name, group_pattern)
    if matrix_file:
        return _in_matrix(samples, _located(matrix_file.expanduser(), root), reader.array)
    finder = PathFinder()
    return [replace(sample, sources={MODALITY: _beside(sample.sources[MODALITY], finder)}) for sample in samples]


def _group_in_name(path: Path) -> str:
    """Features are named after their video, with or without its suffix."""
    return clips.group_in_name(path.with_suffix("") if Path(path.stem).suffix.lower() in folders.SUFFIXES else path)


def _beside(source: Source, finder: PathFinder) -> Source:
    """A manifest of videos also lists their features: a.mp4 stands for a.npy or a.mp4.npy."""
    path = source.path
    if path.suffix.lower() in FORMATS:
        return source
    names = [stem + suffix for stem in dict.fromkeys([path.name, path.stem]) for suffix in FORMATS]
    found = [file for name in names if (file := finder.exact(path.with_name(name)))]
    if len(found) > 1:
        raise InputError(f"{path} could mean {found[0].name} or {found[1].name}. Name one of them in the manifest.")
    return replace(source, path=found[0]) if found else source


def _located(matrix: Path, root: Path) -> Path:
    return matrix.absolute() if matrix.exists() else root / matrix


def _in_matrix(samples: list[Sample], matrix: Path, name: str | None) -> list[Sample]:
    shape = tuple(open_array(matrix, name).shape)
    if len(shape) < 2 or shape[0] != len(samples):
        raise InputError(
            f"{matrix}: its shape is {shape}, and it needs a row for each of the manifest's {len(samples):,} samples."
        )
    return [replace(sample, sources={MODALITY: row_source(matrix, row)}) for row, sample in enumerate(samples)]
