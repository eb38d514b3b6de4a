"""Decode frames as a player shows them: upright, with square pixels and true colours."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from actionbench.datamodules.errors import InputError, import_extra, suggest
from actionbench.datamodules.video.timeline import Timeline, open_video, read_timeline

# Short clips are decoded side by side. A file with this much work keeps several cores busy alone.
FRAMES_WORTH_THREADS = 1000

# A frame's RGB pixels, given the longest that its short edge may be. Only wanted frames are converted.
Picture = Callable[[int | None], np.ndarray]
Decoder = Callable[[Path, Timeline, Sequence[range]], Iterator[tuple[int, Picture]]]


@dataclass(frozen=True)
class Display:
    """How stored pixels become the picture on screen."""

    width: int
    height: int
    transposed: bool
    flipped_axes: tuple[int, ...]

    @staticmethod
    def of(frame: av.VideoFrame, stream: av.VideoStream) -> "Display":
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
        transposed = bool(abs(b) > abs(a))
        signs = (b, c) if transposed else (d, a)
        width = round(frame.width * (stream.sample_aspect_ratio or 1))
        return Display(width, frame.height, transposed, tuple(axis for axis in (0, 1) if signs[axis] < 0))

    def size(self, short_edge: int | None) -> tuple[int, int]:
        scale = min(1, short_edge / min(self.width, self.height)) if short_edge else 1
        return round(self.width * scale), round(self.height * scale)

    def upright(self, pixels: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.flip(pixels.swapaxes(0, 1) if self.transposed else pixels, self.flipped_axes))


def decode_with_pyav(path: Path, timeline: Timeline, spans: Sequence[range]) -> Iterator[tuple[int, Picture]]:
    """Yield numbered frames in order, covering the spans.

    Packets that no span needs are passed over. That is nearly as fast as seeking, and exact in every container.
    """
    needed = np.zeros(timeline.packets.max() + 1, bool)
    for span in spans:
        needed[timeline.key_packets[span.start] : timeline.packets[span.start : span.stop].max() + 1] = True
    reformatter = VideoReformatter()

    def picture(frame: av.VideoFrame, display: Display, short_edge: int | None) -> np.ndarray:
        width, height = display.size(short_edge)
        rgb = reformatter.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
        return display.upright(rgb.to_ndarray())

    with open_video(path) as (container, stream):
        if needed.sum() > FRAMES_WORTH_THREADS:
            stream.thread_type = "AUTO"
        else:
            stream.codec_context.thread_count = 1
        display = None
        packets = (packet for packet in container.demux(stream) if packet.size)
        for count, frame in enumerate(_decode_needed(stream.codec_context, packets, needed)):
            display = display or Display.of(frame, stream)
            stamped = timeline.stamps is not None and frame.pts is not None
            number = int(np.searchsorted(timeline.stamps, frame.pts)) if stamped else count  # type: ignore[arg-type]
            yield number, partial(picture, frame, display)
        if display is None:
            raise InputError(f"{path}: none of its frames can be decoded")


def _decode_needed(
    codec: av.VideoCodecContext, packets: Iterator[av.Packet], needed: np.ndarray
) -> Iterator[av.VideoFrame]:
    ends_run = needed & ~np.append(needed[1:], False)
    for wanted, is_last, packet in zip(needed, ends_run, packets, strict=False):
        if wanted:
            yield from codec.decode(packet)
        if is_last:
            yield from codec.decode(None)
            codec.flush_buffers()


def decode_with_decord(path: Path, timeline: Timeline, spans: Sequence[range]) -> Iterator[tuple[int, Picture]]:
    """Read in order, because decord's seeks can return wrong frames. Refuse what it reads unlike PyAV."""
    decord = import_extra("decord", "decord")
    decord.logging.set_level(decord.logging.QUIET)

    def refusal(cause: str) -> InputError:
        return InputError(f"{path}: decord {cause}. Use dataset.decoder=pyav")

    def picture(pixels: np.ndarray, short_edge: int | None) -> np.ndarray:
        size = Display(width, height, False, ()).size(short_edge)
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)

    first = next(decode_with_pyav(path, timeline, [range(1)]))[1](None)
    height, width = first.shape[:2]
    try:
        video = decord.VideoReader(str(path), num_threads=1)
        if len(video) != len(timeline.times):
            raise refusal(f"sees {len(video)} frames where a player shows {len(timeline.times)}")
        for number in range(max(span.stop for span in spans)):
            pixels = video.next().asnumpy()
            if number == 0 and np.abs(picture(pixels, None).astype(int) - first).mean() > 3:
                raise refusal("gets its colours or orientation wrong")
            yield number, partial(picture, pixels)
    except (decord.DECORDError, RuntimeError, StopIteration) as error:
        raise refusal("cannot read this format") from error


def find_decoder(name: str) -> Decoder:
    decoders = {"pyav": decode_with_pyav, "decord": decode_with_decord}
    if name not in decoders:
        raise InputError(f"There is no decoder {name}. {suggest(name, decoders)}")
    if name == "decord":
        import_extra("decord", "decord")
    return decoders[name]


def on_screen(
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


def read_frames(path: str | os.PathLike[str], decoder: str = "pyav") -> np.ndarray:
    """The frames that a player would show, as uint8 RGB of shape (T, H, W, 3)."""
    timeline = read_timeline(Path(path))
    frames = find_decoder(decoder)(Path(path), timeline, [range(len(timeline.times))])
    return np.stack([picture(None) for _, picture in frames])
