"""Exact and near copies among sources whose sketches are cached."""

import json
from collections.abc import Sequence
from contextlib import suppress

from actionbench.bench.console import progress
from actionbench.datamodules.cache import ViewCache
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.digests import digest, source_digest
from actionbench.datamodules.files import write_text
from actionbench.datamodules.video import duplicates
from actionbench.datamodules.video.summaries import Sketch
from actionbench.datamodules.view import Reader


def copies_among(sources: Sequence[Source], reader: Reader, cache: ViewCache) -> list[tuple[int, int]]:
    """Pairs of positions. They depend on the files' content alone, and not on their names or order."""
    first: dict[str, int] = {}
    exact = [(first.setdefault(source.key, position), position) for position, source in enumerate(sources)]
    keys = sorted(first)
    memo = cache.folder / "file_memos" / f"copies-{digest(keys, reader.key, source_digest([duplicates.__name__]))}.json"
    near = None
    with suppress(OSError, ValueError):
        near = json.loads(memo.read_bytes())
    if near is None:
        sketches = cache.rows(reader, Sketch(), [sources[first[key]] for key in keys])
        with progress("Looking for duplicates") as advance:
            near = duplicates.find_copies(sketches, len(keys), advance)
        write_text(memo, json.dumps(near))
    pairs = [*exact, *((first[keys[one]], first[keys[other]]) for one, other in near)]
    return sorted((min(pair), max(pair)) for pair in pairs if pair[0] != pair[1])
