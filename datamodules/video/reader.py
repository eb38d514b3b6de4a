"""Cut clips from a video file in one pass, holding only the frames that unfinished clips need."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.video.clip import Clip, VideoView
from actionbench.datamodules.video.decoders import Picture, find_decoder
from actionbench.datamodules.video.timeline import Timeline, read_timeline
from actionbench.datamodules.view import Reader

# People round end times up, but a segment that overshoots by more is in other units or of another file.
OVERSHOOT_SECONDS = 1.0


@dataclass(frozen=True)
class _Cut:
    source: Source
    span: range
    numbers: dict[tuple[int, int], np.ndarray]  # The frames to take, by a view's frame count and short edge.

    @cached_property
    def needs(self) -> set[tuple[int, int]]:
        return {(int(number), edge) for (_, edge), numbers in self.numbers.items() for number in numbers}


@dataclass(frozen=True)
class VideoReader(Reader):
    decoder: str = "pyav"

    def __post_init__(self) -> None:
        find_decoder(self.decoder)

    def read(
        self, sources: Sequence[Source], views: Sequence[VideoView]
    ) -> Iterator[tuple[Source, list[Clip] | InputError]]:
        path = sources[0].path
        timeline = read_timeline(path)
        requests = [view.request for view in views]
        cuts = []
        for source in sources:
            span = timeline.span(source.start, source.end)
            if fault := _fault(source, span, timeline):
                yield source, fault
            else:
                cuts.append(_Cut(source, span, {key: timeline.sample(span, key[0]) for key in requests}))
        if not cuts:
            return

        unfinished = deque(sorted(cuts, key=lambda cut: cut.span.stop))
        users = Counter(need for cut in cuts for need in cut.needs)
        held: dict[tuple[int, int], np.ndarray] = {}
        decoded = find_decoder(self.decoder)(path, timeline, [cut.span for cut in cuts])
        for need, picture in _on_screen(decoded, sorted(users)):
            held[need] = picture(need[1])
            while unfinished and unfinished[0].needs <= held.keys():
                cut = unfinished.popleft()
                clips = {key: _clip(cut, key, held, timeline) for key in cut.numbers}
                for used in cut.needs:
                    users[used] -= 1
                    if not users[used]:
                        del held[used]
                yield cut.source, [clips[key] for key in requests]


def _fault(source: Source, span: range, timeline: Timeline) -> InputError | None:
    segment = f"{source.path}: the segment {source.start or 0:g}-{source.end or timeline.duration:g} s"
    if (source.start or 0) >= timeline.duration or (source.end or 0) > timeline.duration + OVERSHOOT_SECONDS:
        return InputError(f"{segment} runs past the video's end at {timeline.duration:.2f} s. Times are seconds")
    return None if span else InputError(f"{segment} holds no frame")


def _on_screen(
    decoded: Iterator[tuple[int, Picture]], needs: list[tuple[int, int]]
) -> Iterator[tuple[tuple[int, int], Picture]]:
    """Pair each needed frame with its picture. Where a packet holds none, the one before stays on screen."""
    waiting = deque(needs)
    previous = None
    for number, picture in decoded:
        while waiting and waiting[0][0] <= number:
            need = waiting.popleft()
            yield need, previous if previous and need[0] < number else picture
        previous = picture
        if not waiting:
            return
    if previous:
        yield from ((need, previous) for need in waiting)


def _clip(cut: _Cut, key: tuple[int, int], held: dict[tuple[int, int], np.ndarray], timeline: Timeline) -> Clip:
    numbers = cut.numbers[key]
    times = timeline.times[numbers] - timeline.times[cut.span.start]
    frames = np.stack([held[number, key[1]] for number in numbers])
    frames.flags.writeable = False  # Several views share them.
    return Clip(frames, times, timeline.length(cut.span), seed=int(cut.source.key[:8], 16))
