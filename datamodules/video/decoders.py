"""Decode frames as a player shows them: upright, with square pixels and true colours."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from actionbench.datamodules.errors import InputError, import_extra, readable, suggest
from actionbench.datamodules.video.container import open_video
from actionbench.datamodules.video.display import Screen, shrunk
from actionbench.datamodules.video.frames import numbered_frames
from actionbench.datamodules.video.limits import MAX_ARRAY_GIGABYTES, check_limit
from actionbench.datamodules.video.timeline import Timeline, read_timeline

# FFmpeg's AVFieldOrder for video that is progressive, or does not say.
PROGRESSIVE = (0, 1)
# How many key frames, where a picture can change its shape, decord must read as PyAV does.
COMPARED_KEY_FRAMES = 8

# A frame's RGB pixels, given the longest that its short edge may be. Only wanted frames are converted.
Picture = Callable[[int | None], np.ndarray]
Decoder = Callable[[Path, Timeline, Sequence[range]], Iterator[tuple[int, Picture]]]


def decode_with_pyav(path: Path, timeline: Timeline, spans: Sequence[range]) -> Iterator[tuple[int, Picture]]:
    """Yield numbered frames in order, covering the spans."""
    screen = None
    for number, frame, stream in numbered_frames(path, timeline, spans):
        with readable(path):
            screen = screen or Screen(path, frame, stream)
            picture = partial(screen.picture, frame, screen.display(frame, stream))
        yield number, picture
    if screen is None:
        raise InputError(f"{path}: none of its frames can be decoded")


def decode_with_decord(path: Path, timeline: Timeline, spans: Sequence[range]) -> Iterator[tuple[int, Picture]]:
    """Read in order, because decord's seeks can return wrong frames. Refuse what it reads unlike PyAV."""
    decord = import_extra("decord", "decord")
    decord.logging.set_level(decord.logging.QUIET)

    def refusal(cause: str) -> InputError:
        return InputError(f"{path}: decord {cause}. Use dataset.decoder=pyav")

    def picture(pixels: np.ndarray, size: tuple[int, int], short_edge: int | None) -> np.ndarray:
        with readable(path):
            return cv2.resize(pixels, shrunk(size, short_edge), interpolation=cv2.INTER_AREA)

    with open_video(path) as (_, stream):
        if stream.codec_context.field_order not in PROGRESSIVE:
            raise refusal("cannot deinterlace")
    stop = max(span.stop for span in spans)
    keys = timeline.key_frames[timeline.key_frames < stop].tolist()
    compared = [0, *keys[:: -(len(keys) // COMPARED_KEY_FRAMES + 1)][::-1]]
    decoded = decode_with_pyav(path, timeline, [range(number, number + 1) for number in compared])
    references = on_screen(decoded, [(number, 0) for number in compared])
    try:
        video = decord.VideoReader(str(path), num_threads=1)
        if len(video) != len(timeline.times):
            raise refusal(f"sees {len(video)} frames where a player shows {len(timeline.times)}")
        for number in range(stop):
            pixels = video.next().asnumpy()
            if number in compared:
                reference = next(references)[1](None)
                size = reference.shape[1], reference.shape[0]
                if np.abs(picture(pixels, size, None).astype(int) - reference).mean() > 3:
                    raise refusal("gets its colours, shape or orientation wrong")
            yield number, partial(picture, pixels, size)
    except InputError:
        raise
    except Exception as error:
        raise refusal("cannot read this format") from error


def decode_pictures(path: Path, timeline: Timeline, spans: Sequence[range]) -> Iterator[tuple[int, Picture]]:
    """Open the first picture, which gives the screen its size, and those of the spans."""
    screen = None
    for number in sorted({0}.union(*spans)):
        with open_video(file := timeline.pictures[number]) as (container, stream):
            stream.codec_context.thread_count = 1
            if stream.codec_context.name == "mjpeg":  # What is missing of a JPEG would be filled in.
                stream.codec_context.options |= {"err_detect": "explode"}
            if (frame := next(container.decode(stream), None)) is None:
                raise InputError(f"{file}: it holds no picture")
            screen = screen or Screen(path, frame, stream)
            picture = partial(screen.picture, frame, screen.display(frame, stream))
        yield number, picture


def find_decoder(name: str) -> Decoder:
    decoders = {"pyav": decode_with_pyav, "decord": decode_with_decord}
    if name not in decoders:
        raise InputError(f"There is no decoder {name}. {suggest(name, decoders)}")
    if name == "decord":
        import_extra("decord", "decord")

    def decode(path: Path, timeline: Timeline, spans: Sequence[range]) -> Iterator[tuple[int, Picture]]:
        return (decode_pictures if timeline.pictures else decoders[name])(path, timeline, spans)

    return decode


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
    """The frames that a player would show, as uint8 RGB of shape (T, H, W, 3).

    Args:
        path: A video file, or a folder of numbered frames.
        decoder: `pyav` or `decord`.

    Raises:
        InputError: The file cannot be read, or its frames are too large to hold at once.
    """
    file = Path(path)
    timeline = read_timeline(file)
    frames = (picture(None) for _, picture in find_decoder(decoder)(file, timeline, [range(len(timeline.times))]))
    first = next(frames)
    check_limit(file, len(timeline.times) * first.nbytes / 1e9, MAX_ARRAY_GIGABYTES, "GB of pixels to hold at once")
    with readable(file):
        return np.stack([first, *frames])
