"""Video as a modality."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from actionbench.datamodules.base.modality import Modality, Pairs, equal_pairs
from actionbench.datamodules.base.reader import Reader
from actionbench.datamodules.base.view import View
from actionbench.datamodules.caching.cache import Progress, ViewCache
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.files.digests import digest
from actionbench.datamodules.files.writing import remembered
from actionbench.datamodules.video import duplicates
from actionbench.datamodules.video.clip import VideoView
from actionbench.datamodules.video.corruptions import CORRUPTIONS, Corrupted
from actionbench.datamodules.video.previews import ClipStrip
from actionbench.datamodules.video.reader import VideoReader
from actionbench.datamodules.video.summaries import Sketch


class Video(Modality):
    name = "video"
    reader_type = VideoReader
    sheet = "contact_sheet"
    corruptions: ClassVar = {name: len(strengths) for name, (_, strengths) in CORRUPTIONS.items()}

    def reader_settings(self, dataset: Mapping[str, Any]) -> dict[str, Any] | None:
        """In a dataset with skeletons, `fps` is theirs."""
        return super().reader_settings({k: v for k, v in dataset.items() if k != "fps" or not dataset.get("layout")})

    def transfer_reader(self, trained_with: Any, target: Any) -> Reader:
        return replace(trained_with, fps=target.fps or trained_with.fps)

    def duplicates(self, sources: Sequence[Source], reader: Reader, cache: ViewCache, progress: Progress) -> Pairs:
        """Exact copies, and near ones among the files that differ."""
        first = {source.key: position for position, source in reversed(list(enumerate(sources)))}
        keys = sorted(first)
        distinct = [sources[first[key]] for key in keys]
        memo = cache.folder / "file_memos" / f"copies-{digest(keys, reader.key, Sketch().key, duplicates.VERSION)}.json"
        near = remembered(
            memo, lambda: duplicates.find_copies(cache.rows(reader, Sketch(), distinct), len(keys), progress)
        )
        pairs = [(first[keys[one]], first[keys[other]]) for one, other in near]
        return [*equal_pairs(source.key for source in sources), *((min(pair), max(pair)) for pair in pairs)]

    def corrupted(self, view: VideoView, corruption: str, level: int) -> View:
        return Corrupted(view=view, corruption=corruption, level=level)

    def strip(self, reader: VideoReader, typical_seconds: float) -> View:
        return ClipStrip()
