"""Segments that end after their recordings do. Readers cut them there, and this counts them."""

from collections.abc import Mapping

import numpy as np

from actionbench.datamodules.base.reader import OVERSHOOT_SECONDS, PAST_THE_END, Reader
from actionbench.datamodules.caching.cache import ViewCache
from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.files.digests import digest
from actionbench.datamodules.files.writing import remembered
from actionbench.datamodules.modalities import leading

SLACK_SECONDS = 2e-3


def overruns(catalog: Catalog, readers: Mapping[str, Reader], cache: ViewCache) -> dict[str, float]:
    """By how many seconds each overruns, by its id. Only the files of segments that came out short are opened."""
    modality = leading(catalog.modalities)
    reader, sources = readers[modality], catalog.sources(modality)
    if not any(source.end for source in sources):
        return {}
    lengths = cache.rows(reader, reader.summaries[0], sources)(np.arange(len(sources)))["seconds"]
    short = {
        name: source
        for name, source, length in zip(catalog.ids, sources, lengths.tolist(), strict=True)
        if source.end and not source.part and length < source.end - (source.start or 0) - SLACK_SECONDS
    }
    paths = {source.content: source.path for source in short.values()}
    memo = cache.folder / "file_memos" / f"durations-{digest(sorted(paths), reader.key)}.json"
    durations = remembered(memo, lambda: {key: float(reader.timeline(path).duration) for key, path in paths.items()})
    beyond = {name: (source.end or 0) - durations[source.content] for name, source in short.items()}
    return {name: seconds for name, seconds in beyond.items() if seconds > SLACK_SECONDS}


def wrong_units(catalog: Catalog, overrun: Mapping[str, float]) -> dict[str, str]:
    """Where most samples overrun by more than rounding explains, their times are not seconds of these recordings."""
    sources = dict(zip(catalog.ids, catalog.sources(leading(catalog.modalities)), strict=True)) if overrun else {}
    far = {name: seconds for name, seconds in overrun.items() if seconds > OVERSHOOT_SECONDS}
    if 2 * len(far) <= len(catalog):
        return {}
    return {
        name: f"{sources[name].place}: it {PAST_THE_END} by {seconds:.2f} s, as most segments do. Times are seconds"
        for name, seconds in far.items()
    }
