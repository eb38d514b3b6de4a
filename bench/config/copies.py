"""Exact and near copies among sources whose summaries are cached."""

from collections.abc import Mapping, Sequence

import numpy as np

from actionbench.bench.console import progress
from actionbench.datamodules.cache import ViewCache
from actionbench.datamodules.catalog import Catalog, Source
from actionbench.datamodules.digests import digest, source_digest
from actionbench.datamodules.files import remembered
from actionbench.datamodules.reader import Reader
from actionbench.datamodules.video import duplicates
from actionbench.datamodules.video.summaries import Sketch


def copies_of(catalog: Catalog, readers: Mapping[str, Reader], cache: ViewCache) -> list[tuple[int, int]]:
    found = (copies_among(catalog.sources(modality), readers[modality], cache) for modality in catalog.modalities)
    return sorted({pair for pairs in found for pair in pairs})


def copies_among(sources: Sequence[Source], reader: Reader, cache: ViewCache) -> list[tuple[int, int]]:
    """Pairs of positions. They depend on the files' content alone, and not on their names or order."""
    names = [source.key for source in sources]
    if not (is_video := Sketch() in reader.summaries):
        marks = cache.rows(reader, reader.summaries[0], sources)(np.arange(len(sources)))["mark"].tolist()
        names = [mark.hex() if any(mark) else name for mark, name in zip(marks, names, strict=True)]
    first: dict[str, int] = {}
    pairs = [(first.setdefault(name, position), position) for position, name in enumerate(names)]
    if is_video:
        distinct = [first[key] for key in sorted(first)]
        pairs += [(distinct[a], distinct[b]) for a, b in _near_copies([sources[i] for i in distinct], reader, cache)]
    return sorted((min(pair), max(pair)) for pair in pairs if pair[0] != pair[1])


def _near_copies(sources: Sequence[Source], reader: Reader, cache: ViewCache) -> list[tuple[int, int]]:
    keys = [source.key for source in sources]
    memo = cache.folder / "file_memos" / f"copies-{digest(keys, reader.key, source_digest([duplicates.__name__]))}.json"
    with progress("Looking for duplicates") as advance:
        return remembered(
            memo, lambda: duplicates.find_copies(cache.rows(reader, Sketch(), sources), len(keys), advance)
        )
