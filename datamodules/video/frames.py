"""Decode only the packets that some spans need, and give each frame its number on the timeline."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from actionbench.datamodules.video.container import open_video, video_packets
from actionbench.datamodules.video.timeline import Timeline

# Short clips are decoded side by side. A file with this much work keeps several cores busy alone.
MIN_PACKETS_FOR_THREADS = 1000
# Enough packets to tell whether an encoder used the B-frames that it announced.
PROBED_PACKETS = 60

Numbering = Callable[[av.VideoFrame], int]  # Negative for a frame that is not shown.


class FalseKeyFrameError(Exception):
    """Decoding cannot start where the container said, as when a key frame only begins an intra refresh."""


def numbered_frames(
    path: Path, timeline: Timeline, spans: Sequence[range]
) -> Iterator[tuple[int, av.VideoFrame, av.VideoStream]]:
    """Yield the file's first frame, and at least those of the spans, in order.

    Packets that no span needs are passed over. That is nearly as fast as seeking, and exact in every container.
    Where it proves unsafe, the file is decoded from its start.
    """
    stop, done = max(span.stop for span in spans), -1
    is_stamped = timeline.stamps is not None
    if is_stamped:
        needed = _needed(timeline, [range(1), *spans])
        with open_video(path) as (container, stream), suppress(FalseKeyFrameError):
            # A copy from AVI or a raw stream can have B-frames whose timestamps are in the order stored.
            if stream.codec_context.has_b_frames and (np.diff(timeline.packets) > 0).all():
                is_stamped = timeline.packets.max() - needed.sum() > PROBED_PACKETS and _keeps_order(path)
            if is_stamped:
                for done, frame in _decode(container, stream, needed, _ByStamp(timeline, stream.codec_context)):
                    yield done, frame, stream
                if done >= 0:
                    return
    with open_video(path) as (container, stream):
        numbering = (_ByStamp if is_stamped else _ByCount)(timeline, stream.codec_context)
        needed = np.arange(timeline.packets.max() + 1) >= timeline.first_packet
        for number, frame in _decode(container, stream, needed, numbering):
            if number > done:
                yield number, frame, stream
            if stop <= number + 1 < len(timeline.times):
                return


def _needed(timeline: Timeline, spans: Sequence[range]) -> np.ndarray:
    assert timeline.stamps is not None
    starts = np.append(timeline.first_packet, timeline.packets[timeline.key_frames])
    ends = np.maximum.accumulate(timeline.packets) + 1
    needed = np.zeros(ends[-1], bool)
    for span in spans:
        last = np.searchsorted(timeline.stamps, timeline.stamps[span.stop - 1], side="right") - 1
        needed[starts[np.searchsorted(timeline.key_frames, span.start, side="right")] : ends[last]] = True
    return needed


def _decode(
    container: InputContainer, stream: av.VideoStream, needed: np.ndarray, numbering: Numbering
) -> Iterator[tuple[int, av.VideoFrame]]:
    if needed.sum() > MIN_PACKETS_FOR_THREADS:
        stream.codec_context.thread_type = "AUTO"
    else:
        stream.codec_context.thread_count = 1
    packets, position = _indexed(video_packets(container, stream)), 0
    for start, stop in np.flatnonzero(np.diff(needed, prepend=False, append=False)).reshape(-1, 2).tolist():
        frames = _decode_run(stream.codec_context, islice(packets, start - position, stop - position))
        for frame in _from_key_frame(frames, start) if position else frames:
            if (number := numbering(frame)) >= 0:
                yield number, frame
        position = stop


def _indexed(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """A frame's `pts` then names the packet that held it, and its `dts` the packet that released it."""
    for index, packet in enumerate(packets):
        packet.pts = packet.dts = index
        yield packet


def _decode_run(codec: av.VideoCodecContext, packets: Iterator[av.Packet]) -> Iterator[av.VideoFrame]:
    for packet in chain(packets, [None]):
        yield from codec.decode(packet)
    codec.flush_buffers()


def _from_key_frame(frames: Iterator[av.VideoFrame], packet: int) -> Iterator[av.VideoFrame]:
    """An open GOP's leading frames are dropped, since they refer to what was passed over."""
    try:
        first = next((frame for frame in frames if frame.pts == packet), None)
        if first is None or not first.key_frame or first.is_corrupt:
            raise FalseKeyFrameError
        yield first
        yield from frames
    except av.FFmpegError as error:
        raise FalseKeyFrameError from error


def _keeps_order(path: Path) -> bool:
    with open_video(path) as (container, stream):
        packets = islice(_indexed(video_packets(container, stream)), PROBED_PACKETS)
        order = [frame.pts or 0 for frame in _decode_run(stream.codec_context, packets)]
        return order == sorted(order)


class _ByStamp:
    """Number a frame by its packet's timestamp. Frames that share one are numbered as they come."""

    def __init__(self, timeline: Timeline, codec: av.VideoCodecContext) -> None:
        assert timeline.stamps is not None
        self.codec, self.reorders, self.previous = codec, False, -1
        self.first_with_stamp = np.searchsorted(timeline.stamps, timeline.stamps)
        self.as_shown, self.as_stored = np.full((2, timeline.packets.max() + 1), -1)
        self.as_shown[timeline.packets] = self.as_stored[np.sort(timeline.packets)] = self.first_with_stamp

    def __call__(self, frame: av.VideoFrame) -> int:
        # Without B-frames, a timestamp that is out of order is a glitch.
        self.reorders |= self.codec.has_b_frames
        numbers = self.as_shown if self.reorders else self.as_stored
        number = self.previous + 1 if frame.pts is None else int(numbers[frame.pts])
        if number >= 0:
            is_repeat = self.previous >= 0 and number == self.first_with_stamp[self.previous]
            number = self.previous = min(self.previous + 1 if is_repeat else number, len(self.first_with_stamp) - 1)
        return number


class _ByCount:
    """Number frames as they come, and leave out a number for each packet that held no frame."""

    def __init__(self, timeline: Timeline, codec: av.VideoCodecContext) -> None:
        self.codec, self.packets = codec, np.sort(timeline.packets).tolist()
        self.previous, self.depth, self.extra_delay = -1, 0, 0

    def __call__(self, frame: av.VideoFrame) -> int:
        self.depth = max(self.depth, self.codec.reorder_depth)
        due = bisect_left(self.packets, frame.dts or 0) - self.depth
        if self.previous < 0:
            self.extra_delay = max(due, 0)
        self.previous = max(self.previous + 1, due - self.extra_delay)
        return self.previous
