"""Files that hold their clips' labels: the pickles of pyskl and MMAction2, and ST-GCN's arrays."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import InputError, all_or_errors, readable, suggest
from actionbench.datamodules.files.finding import find_files
from actionbench.datamodules.labels.listing import MANIFEST
from actionbench.datamodules.labels.spelling import refuse_unclear_labels, split_named_in
from actionbench.datamodules.skeleton.formats import pyskl, stgcn
from actionbench.datamodules.skeleton.formats.opening import FORMATS

log = logging.getLogger(__name__)


def arrays_of(place: Path, split: str | None) -> list[Path]:
    """ST-GCN's arrays in a folder, or in its subfolder for an official split, or the one that a file is or labels."""
    if place.is_file():
        return [data for data in stgcn.arrays_in(place.parent) if place in (data, stgcn.label_file(data))]
    if (place / MANIFEST).exists():
        return []
    if arrays := stgcn.arrays_in(place):
        if split is not None and split != place.name:
            raise InputError(f"{place} holds the arrays of one split, so leave out dataset.split={split}.")
        return arrays
    below = {folder.name: stgcn.arrays_in(folder) for folder in sorted(place.glob("*/"))}
    schemes = {name: found for name, found in below.items() if any(map(stgcn.holds_many, found))}
    if schemes and all(map(split_named_in, schemes)):
        return [data for found in schemes.values() for data in found]
    if split is None and len(schemes) > 1:
        raise InputError(f"{place} has arrays for several splits. Pass dataset.split={' or '.join(schemes)}.")
    if schemes and split is not None and split not in schemes:
        raise InputError(f"{place} has no dataset.split={split}. {suggest(split, schemes)}")
    return schemes.get(split or next(iter(schemes), ""), [])


def pickles_of(root: Path, manifest: Path | None) -> list[Path]:
    """The manifest if it is a pickle. Else those in the root, where nothing else there could give the labels."""
    if manifest:
        return [manifest] if manifest.suffix.lower() in pyskl.SUFFIXES else []
    pickles = [path for path in sorted(root.glob("[!.]*")) if path.suffix.lower() in pyskl.SUFFIXES]
    return pickles if pickles and len(pickles) == len(find_files(root, FORMATS)) else []


def from_arrays(files: Sequence[Path]) -> list[Sample]:
    def listed(file: Path) -> list[Sample]:
        with readable(file):
            clips = stgcn.clips(file)
        return [Sample(part.partition("/")[2], label, {"skeleton": Source(file, part=part)}) for part, label in clips]

    return _joined(files, all_or_errors(listed, files))


def from_pickles(files: Sequence[Path], split: str | None) -> list[Sample]:
    return _joined(files, all_or_errors(lambda file: _from_pickle(file, split), files))


def _joined(files: Sequence[Path], listings: Sequence[list[Sample]]) -> list[Sample]:
    """Files may be named for their sides, as train.pkl and val_data.npy are. A lone `val` is the test side."""
    refuse_unclear_labels(
        (s.label, f"{file}: {s.id}") for file, listed in zip(files, listings, strict=True) for s in listed
    )
    samples = [sample for listed in listings for sample in listed]
    if len(files) == 1:
        return samples
    sides = [split_named_in(file.stem) or split_named_in(file.parent.name) for file in files]
    if all(sides) and len(set(sides)) > 1:
        sides = [side if side != "val" or "test" in sides else "test" for side in sides]
        # Each file may count its clips from 0.
        are_unique = len({sample.id for sample in samples}) == len(samples)
        return [
            replace(sample, id=sample.id if are_unique else f"{side}/{sample.id}", split=side)
            for side, listed in zip(sides, listings, strict=True)
            for sample in listed
        ]
    return samples


def _from_pickle(file: Path, split: str | None) -> list[Sample]:
    """Its lists are named like xsub_train and xsub_val, or train1 and test1. A lone `val` is the test side."""
    with readable(file):
        annotations, lists = pyskl.load(file)
        clips = [pyskl.name_of(annotation["frame_dir"]) for annotation in annotations]
        labels = [*map(pyskl.label_of, annotations)]
        lists = {key: [*map(pyskl.name_of, names)] for key, names in lists.items()}
    schemes: dict[str, dict[str, list[str]]] = {}
    for key, names in lists.items():
        schemes.setdefault(re.sub(r"_?(train|val|test)_?", "", key), {})[split_named_in(key)] = names
    if split is not None and split not in schemes:
        raise InputError(f"{file} has no dataset.split={split}. {suggest(split, schemes)}")
    if split is None and len(schemes) > 1:
        log.info("%s has the splits %s. For protocol=official, pass one as dataset.split.", file, ", ".join(schemes))
    sides = schemes[split] if split is not None else next(iter(schemes.values())) if len(schemes) == 1 else {}
    renamed = {} if "test" in sides else {"val": "test"}
    side_of = {name: renamed.get(side, side) for side, names in sides.items() for name in names}
    return [
        Sample(name, label, {"skeleton": Source(file, part=name)}, split=side_of.get(name, ""))
        for name, label in zip(clips, labels, strict=True)
    ]
