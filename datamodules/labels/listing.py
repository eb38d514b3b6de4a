"""A user's own files of any modality: class folders, or manifests."""

import glob
import logging
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import InputError, LayoutError, bullets, unreadable
from actionbench.datamodules.files.finding import is_visible
from actionbench.datamodules.files.names import as_text
from actionbench.datamodules.labels.formats.opening import SUFFIXES
from actionbench.datamodules.labels.labelling import Labelling
from actionbench.datamodules.labels.manifest import read_manifests
from actionbench.datamodules.labels.recordings import Find, Recordings
from actionbench.datamodules.labels.settings import override
from actionbench.datamodules.labels.spelling import SPLITS, refuse_unclear_labels, split_named_in

log = logging.getLogger(__name__)

MANIFEST = "manifest.csv"
LISTS = (".txt", ".csv")  # A root is searched for these alone, as its JSON files may be samples.


def list_user_samples(
    root: Path,
    manifest: Path | None,
    modality: str,
    find: Find,
    needs_groups: bool = True,
    labelling: Labelling | None = None,
) -> list[Sample]:
    if files := named_by(manifest) if manifest else _find_manifests(root):
        if files != [manifest]:
            log.info("Reading labels from %s%s.", ", ".join(map(str, files[:5])), ", ..." * (len(files) > 5))
        return from_manifests(files, [root], modality, find, needs_groups, labelling)
    return _from_class_folders(root, find(root), modality, labelling or Labelling())


def from_manifests(
    files: Sequence[Path],
    search: Sequence[Path],
    modality: str,
    find: Find | None = None,
    needs_groups: bool = True,
    labelling: Labelling | None = None,
) -> list[Sample]:
    """Without a group column, segments of one file are a group. Bad rows go to `labelling`, or are refused."""
    if not search[0].is_dir():
        raise LayoutError(f"The folder {search[0]} does not exist.")
    reading = labelling or Labelling()
    samples = read_manifests(
        files, Recordings(search, modality, find, reading.readers.get(modality)), reading, needs_groups
    )
    if reading.bad_rows and not labelling:
        raise InputError(unreadable([*map(str, reading.bad_rows)]))
    sources = [sample.sources[modality] for sample in samples]
    if samples[0].group or not any(source.start or source.end for source in sources):
        return samples
    names = {
        path: path.relative_to(search[0]).as_posix() if path.is_relative_to(search[0]) else path.name
        for path in {source.path for source in sources}
    }
    return [replace(sample, group=names[source.path]) for sample, source in zip(samples, sources, strict=True)]


def named_by(manifest: Path) -> list[Path]:
    """The files that `dataset.manifest` stands for: itself, those in a folder, or those that a pattern matches."""
    if not manifest.is_dir():
        return matching(manifest) or [manifest]
    exports = [path for path in matching(manifest / "*") if path.suffix.lower() in SUFFIXES]
    files = _find_manifests(manifest) or _find_manifests(manifest, (*LISTS, ".tsv", ".xlsx", ".json")) or exports
    if not files:
        raise InputError(
            f"{manifest} holds neither {MANIFEST}, a train list with a val or test list, nor exported labels."
        )
    return files


def matching(manifest: Path) -> list[Path]:
    """The manifest if it exists, or else the files whose names fit its `*`."""
    if manifest.exists() or "*" not in manifest.name:
        return [manifest] * manifest.exists()
    pattern = "*".join(map(glob.escape, re.split(r"\*+", manifest.name)))
    # Excel keeps a ~$ file beside a workbook that is open.
    found = (path for path in manifest.parent.glob(pattern) if is_visible(path.name) and not path.name.startswith("~$"))
    return sorted(filter(Path.is_file, found))


def grouped(samples: list[Sample], group_in_name: Callable[[Path], str], pattern: str | None = None) -> list[Sample]:
    """By the pattern if there is one, else as they are, else by what their files' names tell."""
    if pattern:
        return _grouped_by_pattern(samples, pattern)
    if any(sample.group for sample in samples):
        return samples
    sources = [next(iter(sample.sources.values())) for sample in samples]
    names = [Path(source.part) if source.part else source.path for source in sources]
    return [replace(sample, group=group_in_name(name)) for sample, name in zip(samples, names, strict=True)]


def _find_manifests(folder: Path, suffixes: Collection[str] = LISTS) -> list[Path]:
    files = [path for path in sorted(folder.glob("*")) if is_visible(path.name)]
    for name in (MANIFEST, "manifest.xlsx"):
        if named := [path for path in files if path.name.casefold() == name]:
            return named
    lists = [path for path in files if path.suffix.lower() in suffixes and split_named_in(path.stem)]
    if any("answers" in path.stem for path in lists):  # Something-Something's test labels came later.
        lists = [path for path in lists if "answers" in path.stem or split_named_in(path.stem) != "test"]
    splits = [split_named_in(path.stem) for path in lists]
    if "train" not in splits or len(set(splits)) < 2:
        return []
    if len(set(splits)) < len(splits):
        # The lists of one set differ only in their split, as trainlist01.txt and testlist01.txt do.
        patterns = [re.sub("(?i)train(ing)?", "*", path.name) for path in lists if split_named_in(path.stem) == "train"]
        choices = [override("manifest", folder / name) for name in patterns if len(matching(folder / name)) > 1]
        raise InputError(
            f"{folder} has several lists for one split. Name one set, or put it in a folder and pass that as "
            f"dataset.manifest:{bullets(choices or [path.name for path in lists])}"
        )
    return lists


def _from_class_folders(root: Path, paths: Sequence[Path], modality: str, labelling: Labelling) -> list[Sample]:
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
    classes = ((labelling.class_of(sample.label), str(path)) for sample, path in zip(samples, places, strict=True))
    refuse_unclear_labels(classes, is_mapped=True)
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
