"""A dataset as a table of samples. Splitters see this and never the pixels."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from natsort import natsorted
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from actionbench.datamodules.errors import InputError, bullets
from actionbench.datamodules.files.digests import digest, file_digests

MOST_SAMPLES = 2_000_000
MOST_CLASSES = 5_000


@dataclass(frozen=True, slots=True)
class Source:
    """A file, or its seconds from `start` up to but not including `end`.

    Attributes:
        path: The file.
        start: Seconds. By default, the recording's start.
        end: Seconds. By default, the recording's end.
        content: The file's digest, which is filled in when the dataset is opened. A simulator sets its own.
        part: Which recording, in a file that holds many.
    """

    path: Path
    start: float | None = None
    end: float | None = None
    content: str = ""
    part: str = ""

    @property
    def place(self) -> str:
        """How messages name it."""
        segment = f"{self.start or 0:g}-{f'{self.end:g} s' if self.end else 'end'}" if self.start or self.end else ""
        return ", ".join(filter(None, [str(self.path), self.part, segment]))

    @property
    def key(self) -> str:
        return digest(self.content, self.start or None, self.end, *filter(None, [self.part]))


@dataclass(frozen=True, slots=True)
class Sample:
    """One labelled example of a dataset.

    Attributes:
        id: Its name, unique in the dataset.
        label: The name of its class.
        sources: Its recording in each modality: `video`, `skeleton` or `imu`.
        group: What must not lie on both sides of a split, such as the person. Empty where unknown.
        split: train, val or test, where the dataset has an official split.
        is_copy: Whether it is a ready-made augmentation, which trains and is never scored.
        limbs: What the upper and the lower limbs do, where that is labelled.
        sides: Its `split` in each of several official splits, where all are to be run.
        attributes: Further columns, such as the camera. They slice the scores, and change no result.
    """

    id: str
    label: str
    sources: Mapping[str, Source]
    group: str = ""
    split: str = ""
    is_copy: bool = False
    limbs: tuple[str, ...] = ()
    sides: tuple[str, ...] = ()
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)


class Catalog:
    """Samples in the order of their ids, so that the order of a listing changes no result."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        self.listed = list(samples)
        self.samples = sorted(self.listed, key=lambda sample: sample.id)
        self.ids = [sample.id for sample in self.samples]
        self.labels = [sample.label for sample in self.samples]
        self.groups = [sample.group for sample in self.samples]
        if repeated := [name for name, count in Counter(self.ids).items() if count > 1]:
            raise InputError(f"These sample ids occur more than once:{bullets(repeated)}")

    def __len__(self) -> int:
        return len(self.samples)

    @cached_property
    def classes(self) -> list[str]:
        return natsorted(sorted(set(self.labels)))

    @cached_property
    def modalities(self) -> set[str]:
        return set.intersection(*(set(sample.sources) for sample in self.samples))

    @cached_property
    def digest(self) -> str:
        return digest(self.ids, self.labels, self.groups)

    def sources(self, modality: str) -> list[Source]:
        return [sample.sources[modality] for sample in self.samples]

    def content_digest(self, modality: str) -> str:
        return digest([source.key for source in self.sources(modality)])

    def hashed(self, cache_dir: Path, files_of: Mapping[str, Callable[[Path], list[Path]]] | None = None) -> Catalog:
        """The same samples, with every source's content digest filled in.

        `files_of` gives, by modality, all files of a path's recording.
        """
        unknown = {(name, s.path) for sample in self.listed for name, s in sample.sources.items() if not s.content}
        files = {(name, path): files_of[name](path) if files_of else [path] for name, path in unknown}
        paths = sorted({path for parts in files.values() for path in parts})
        if not paths:
            return self
        memo = cache_dir / "file_memos" / f"{digest(str(paths[0].parent), str(paths[-1].parent))}.json"
        videos = {sample.sources["video"].path for sample in self.listed if "video" in sample.sources}
        contents = file_digests(paths, memo, videos)

        def known(modality: str, source: Source) -> Source:
            parts = [source.content] if source.content else [contents[path] for path in files[modality, source.path]]
            return replace(source, content=parts[0] if len(parts) == 1 else digest(parts))

        return Catalog(
            replace(sample, sources={name: known(name, source) for name, source in sample.sources.items()})
            for sample in self.listed
        )

    def joined(self, pairs: Sequence[tuple[int, int]]) -> Catalog:
        """The same samples, with the groups of each pair of positions merged under their first name."""
        if not pairs:
            return self
        names, codes = np.unique(np.array(self.groups, dtype=object), return_inverse=True)
        first, second = codes[np.array(pairs)].T
        links = coo_array((np.ones(len(pairs)), (first, second)), shape=(len(names), len(names)))
        component = connected_components(links, directed=False)[1]
        leader = np.unique(component, return_index=True)[1]
        merged = dict(zip(names, names[leader[component]], strict=True))
        return Catalog(replace(sample, group=merged[sample.group]) for sample in self.listed)
