"""Exact and near copies among sources whose summaries are cached."""

from collections.abc import Sequence

from actionbench.bench.console import progress
from actionbench.bench.data.readers import Readers
from actionbench.datamodules.base.modality import Pairs
from actionbench.datamodules.base.reader import Reader
from actionbench.datamodules.caching.cache import ViewCache
from actionbench.datamodules.catalog import Catalog, Source
from actionbench.datamodules.modalities import MODALITIES


def copies_of(catalog: Catalog, readers: Readers, cache: ViewCache) -> Pairs:
    found = (copies_among(name, catalog.sources(name), readers[name], cache) for name in catalog.modalities)
    return sorted({pair for pairs in found for pair in pairs})


def copies_among(modality: str, sources: Sequence[Source], reader: Reader, cache: ViewCache) -> Pairs:
    with progress("Looking for duplicates") as advance:
        return MODALITIES[modality].duplicates(sources, reader, cache, advance)
