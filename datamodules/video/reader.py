"""Cut clips from a video file in one pass, holding only the frames that unfinished clips need."""

import logging
import os
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from actionbench.datamodules.base.reader import Reader, segment
from actionbench.datamodules.base.view import View
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.patterns import numbered_files
from actionbench.datamodules.video.clip import Clip, VideoView
from actionbench.datamodules.video.datasets.folders import find_videos
from actionbench.datamodules.video.decoders import find_decoder, on_screen
from actionbench.datamodules.video.display import shrunk
from actionbench.datamodules.video.sampling import Sampling, window_times
from actionbench.datamodules.video.summaries import Duration, Sketch
from actionbench.datamodules.video.timeline import PICTURE_FPS, Timeline, read_timeline

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Cut:
    source: Source
    span: range
    numbers: dict[Sampling, np.ndarray]  # The frames to take for each request.

    @cached_property
    def needs(self) -> set[tuple[int, int]]:
        return {(int(number), key.short_edge) for key, numbers in self.numbers.items() for number in numbers}


@dataclass(frozen=True)
class VideoReader(Reader):
    decoder: str = "pyav"
    fps: Annotated[float, Field(gt=0, le=1000)] | None = None  # Of numbered pictures. A video file has its own times.

    def __post_init__(self) -> None:
        find_decoder(self.decoder)

    @property
    def summaries(self) -> list[View]:
        return [Duration(), Sketch()]

    def find(self, root: Path) -> list[Path]:
        return find_videos(root)

    def timeline(self, path: Path) -> Timeline:
        return read_timeline(path, self.fps)

    def mismatch(self, other: VideoReader) -> str:
        return "" if self.fps == other.fps else "frame rates for numbered pictures (dataset.fps)"

    def suited_to(self, sources: Iterable[Source]) -> VideoReader:
        paths = {source.path for source in sources}
        if count := sum(os.path.isdir(path) or bool(numbered_files(path)) for path in paths):  # noqa: PTH112
            advice = "" if self.fps else " If they were taken at another rate, pass it as dataset.fps."
            rate = self.fps or PICTURE_FPS
            log.info("%d of the videos are numbered pictures, shown at %g a second.%s", count, rate, advice)
        return self

    def read(
        self, sources: Sequence[Source], views: Sequence[VideoView]
    ) -> Iterator[tuple[Source, list[Clip] | InputError]]:
        path = sources[0].path
        timeline = self.timeline(path)
        requests = [view.request for view in views]
        cuts = []
        for source in sources:
            try:
                span = segment(source, timeline)
            except InputError as error:
                yield source, error
            else:
                cuts.append(_Cut(source, span, {key: _sample(timeline, span, key) for key in requests}))
        if not cuts:
            return

        unfinished = deque(sorted(cuts, key=lambda cut: cut.span.stop))
        users = Counter(need for cut in cuts for need in cut.needs)
        held: dict[tuple[int, int], np.ndarray] = {}
        decoded = find_decoder(self.decoder)(path, timeline, [cut.span for cut in cuts])
        for need, picture in on_screen(decoded, sorted(users)):
            held[need] = picture(need[1])
            while unfinished and unfinished[0].needs <= held.keys():
                cut = unfinished.popleft()
                clips = _clips(cut, held, timeline)
                for used in cut.needs:
                    users[used] -= 1
                    if not users[used]:
                        del held[used]
                yield cut.source, [clips[key] for key in requests]

    def from_array(self, array: np.ndarray, rate: float | None, views: Sequence[VideoView]) -> list[Clip]:
        """As `read_frames` gives them."""
        if array.dtype != np.uint8 or array.ndim != 4 or array.shape[3] != 3 or not array.size:
            raise ValueError(f"it is {array.dtype} {array.shape}, and not uint8 RGB of (frames, height, width, 3)")
        if not rate:
            raise ValueError("frames need their rate, in frames a second")
        timeline, span = Timeline.even(len(array), rate), range(len(array))
        cut = _Cut(Source(Path()), span, {view.request: _sample(timeline, span, view.request) for view in views})
        sizes = {edge: shrunk((array.shape[2], array.shape[1]), edge) for _, edge in cut.needs}
        held = {(n, edge): cv2.resize(array[n], sizes[edge], interpolation=cv2.INTER_AREA) for n, edge in cut.needs}
        clips = _clips(cut, held, timeline)
        return [clips[view.request] for view in views]


def _sample(timeline: Timeline, span: range, request: Sampling) -> np.ndarray:
    if not request.fps:
        return timeline.sample(span, request.count)
    return timeline.shown_at(span, np.sort(window_times(timeline.length(span), request.count, request.fps), None))


def _clips(cut: _Cut, held: dict[tuple[int, int], np.ndarray], timeline: Timeline) -> dict[Sampling, Clip]:
    """Small footage gives the same frames for any short edge. Views then share one clip, and what is measured on it."""
    distinct: dict[object, Clip] = {}
    clips = {}
    for key, numbers in cut.numbers.items():
        same = numbers.tobytes(), held[numbers[0], key.short_edge].shape
        clips[key] = distinct[same] = distinct.get(same) or _clip(cut, key, held, timeline)
    return clips


def _clip(cut: _Cut, key: Sampling, held: dict[tuple[int, int], np.ndarray], timeline: Timeline) -> Clip:
    numbers = cut.numbers[key]
    times = timeline.times[numbers] - timeline.times[cut.span.start]
    frames = np.stack([held[number, key.short_edge] for number in numbers])
    frames.flags.writeable = False  # Several views share them.
    return Clip(frames, times, timeline.length(cut.span), seed=int(cut.source.key[:8], 16))
