"""Open a video, and name the file and the cause in whatever goes wrong with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import Flags, InputContainer
from av.stream import Disposition

from actionbench.datamodules.errors import InputError, readable
from actionbench.datamodules.video.limits import MAX_PIXELS, check_frame_size

# Before version 19, PyAV refuses tags that are not UTF-8 unless told otherwise.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
# These read further files, which could change without the sample's key changing.
INDIRECT_FORMATS = {"concat", "dash", "hls", "imf", "mlv", "vobsub", "avisynth", "vapoursynth", "sdp"}
FORMATS = ",".join(sorted(av.formats_available - INDIRECT_FORMATS - {"tty"}))  # tty would play a text file.
PLAYLIST_MARKS = (b"#EXTM3U", b"ffconcat", b"<MPD")
SIZE_LIMIT = {"max_pixels": str(MAX_PIXELS)}


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """Yield the container and its video stream. Any error inside the block becomes this file's InputError."""
    with readable(path):
        options = {"format_whitelist": FORMATS, "pattern_type": "none", **SIZE_LIMIT}
        try:
            # Absolute, so that FFmpeg reads no protocol into a name with a colon.
            with av.open(str(path.absolute()), "r", options=options, **ANY_TAGS) as container:
                stream = _video_stream(path, container)
                codec = stream.codec_context
                check_frame_size(path, codec.width, codec.height)
                codec.options = {**SIZE_LIMIT}
                if codec.name in ("h264", "hevc"):
                    # FFmpeg's guess for a missing timestamp holds only for the simple B-frames of older codecs.
                    container.flags &= ~Flags.gen_pts.value
                yield container, stream
        except av.FFmpegError as error:
            raise InputError(f"{path}: {_cause(path, error)}") from error


def video_packets(container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
    """The stream's packets that hold data, in the order stored."""
    return (packet for packet in container.demux(stream) if packet.size)


def _video_stream(path: Path, container: InputContainer) -> av.VideoStream:
    artwork = Disposition.attached_pic | Disposition.timed_thumbnails
    for stream in (container.streams.best("video"), *container.streams.video):
        if isinstance(stream, av.VideoStream) and not stream.disposition & artwork:
            if stream.codec_context is None:
                raise InputError(f"{path}: there is no decoder for its video codec")
            return stream
    raise InputError(f"{path}: it has no video stream")


def _cause(path: Path, error: av.FFmpegError) -> str:
    if isinstance(error, OSError | MemoryError):
        return str(error.strerror)
    with path.open("rb") as file:
        head = file.read(512)
    if not head:
        return "the file is empty (zero bytes)"
    if head.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer, not a video. Run: git lfs pull"
    if any(mark in head for mark in PLAYLIST_MARKS):
        return "it is a playlist, not a video. List the videos themselves, or join them into one file"
    if isinstance(error, av.error.ArgumentError):
        return f"it is not a video, is damaged, or has frames above the limit of {MAX_PIXELS:,} pixels"
    return f"it is damaged, cut short or not a video ({error.strerror})"
