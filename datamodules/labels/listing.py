"""A user's own files of any modality: class folders, a manifest, or `path label` lists."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import InputError, LayoutError, bullets
from actionbench.datamodules.files.finding import is_visible
from actionbench.datamodules.files.names import as_text
from actionbench.datamodules.labels.manifest import SPLITS, read_manifests, split_named_in
from actionbench.datamodules.labels.spelling import refuse_unclear_labels

log = logging.getLogger(__name__)

MANIFEST = "manifest.csv"


def list_user_samples(
    root: Path, manifest: Path | None, modality: str, find: Callable[[Path], list[Path]], needs_groups: bool = True
) -> list[Sample]:
    if manifest and not manifest.is_dir():
        files = [manifest]
    else:
        files = _find_manifests(manifest or root)
        if manifest and not files:
            raise InputError(f"{manifest} holds neither {MANIFEST} nor a train list with a val or test list.")
        if files:
            log.info("Reading labels from %s.", ", ".join(map(str, files)))
    if files:
        return from_manifests(files, [root], modality, needs_groups)
    return _from_class_folders(root, find(root), modality)


def from_manifests(
    files: Sequence[Path], search: Sequence[Path], modality: str, needs_groups: bool = True
) -> list[Sample]:
    """Without a group column, segments of one file are a group."""
    if not search[0].is_dir():
        raise LayoutError(f"The folder {search[0]} does not exist.")
    samples = read_manifests(files, search, modality, needs_groups)
    sources = [sample.sources[modality] for sample in samples]
    if samples[0].group or not any(source.start or source.end for source in sources):
        return samples
    paths = [source.path for source in sources]
    names = [path.relative_to(search[0]) if path.is_relative_to(search[0]) else Path(path.name) for path in paths]
    return [replace(sample, group=name.as_posix()) for sample, name in zip(samples, names, strict=True)]


def grouped(samples: list[Sample], group_in_name: Callable[[Path], str], pattern: str | None = None) -> list[Sample]:
    """By the pattern if there is one, else as they are, else by what their files' names tell."""
    if pattern:
        return _grouped_by_pattern(samples, pattern)
    if any(sample.group for sample in samples):
        return samples
    sources = [next(iter(sample.sources.values())) for sample in samples]
    names = [Path(source.part) if source.part else source.path for source in sources]
    return [replace(sample, group=group_in_name(name)) for sample, name in zip(samples, names, strict=True)]


def _find_manifests(folder: Path) -> list[Path]:
    files = [path for path in sorted(folder.glob("*")) if is_visible(path.name)]
    if named := [path for path in files if path.name.casefold() == MANIFEST]:
        return named
    lists = [path for path in files if path.suffix.lower() in (".txt", ".csv") and split_named_in(path.stem)]
    splits = [split_named_in(path.stem) for path in lists]
    if "train" not in splits or len(set(splits)) < 2:
        return []
    if len(set(splits)) < len(splits):
        raise InputError(
            f"{folder} has several lists for one split. Put one of each in a folder, and pass that as "
            f"dataset.manifest:{bullets([path.name for path in lists])}"
        )
    return lists


def _from_class_folders(root: Path, paths: Sequence[Path], modality: str) -> list[Sample]:
    """`[train|val|test/]<class>/[<group>/]<file>`"""
    places = {path: path.relative_to(root).parts[:-1] for path in paths}
    tops = {parts[0] for parts in places.values() if parts}
    has_splits = any(top.casefold() in SPLITS for top in tops)
    if has_splits and (others := sorted(top for top in tops if top.casefold() not in SPLITS)):
        raise LayoutError(f"{root} mixes split folders with other folders of samples: {', '.join(others)}.")
    if loose := [str(path) for path, parts in places.items() if len(parts) <= has_splits]:
        raise LayoutError(f"These files are in no class folder:{bullets(loose)}")
    samples = [
        Sample(
            id=as_text(path.relative_to(root).as_posix()),
            sources={modality: Source(path)},
            label=parts[has_splits],
            group="".join(parts[has_splits + 1 :][:1]),
            split=SPLITS[parts[0].casefold()] if has_splits else "",
        )
        for path, parts in places.items()
    ]
    refuse_unclear_labels((sample.label, str(path)) for sample, path in zip(samples, places, strict=True))
    return samples


def _grouped_by_pattern(samples: list[Sample], pattern: str) -> list[Sample]:
    try:
        compiled = re.compile(as_text(pattern))
    except re.error as error:
        raise InputError(f"dataset.group_pattern {pattern!r} is not a regular expression: {error}") from error
    matches = [(sample, compiled.search(sample.id)) for sample in samples]
    if unmatched := [sample.id for sample, match in matches if not match or not match[min(1, compiled.groups)]]:
        raise InputError(f"dataset.group_pattern {pattern!r} does not match:{bullets(unmatched)}")
    return [replace(sample, group=match[min(1, compiled.groups)]) for sample, match in matches if match]
