"""When each frame of a file is shown, found from its packets without decoding them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from actionbench.datamodules.errors import InputError

# Matroska rounds timestamps to milliseconds, so a frame may sit that far before its true time.
SLACK_SECONDS = 1e-3
STOPS_EARLY = "the data stops early, as after an interrupted download or recording"
# Before version 19, PyAV refuses tags that are not UTF-8 unless told otherwise.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        # Absolute, so that FFmpeg reads no protocol into a name with a colon.
        with av.open(str(path.absolute()), "r", **ANY_TAGS) as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream):
                raise InputError(f"{path}: it has no video stream")
            yield container, stream
    except av.FFmpegError as error:
        raise InputError(f"{path}: {_cause(path, error)}") from error


def _cause(path: Path, error: av.FFmpegError) -> str:
    if isinstance(error, OSError):
        return str(error.strerror)
    with path.open("rb") as file:
        head = file.read(64)
    if not head:
        return "the file is empty (zero bytes)"
    if head.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer, not a video. Run: git lfs pull"
    return f"it is damaged, cut short or not a video ({error.strerror})"


@dataclass(frozen=True)
class Timeline:
    """Frames are numbered in the order shown, and times count from the first frame."""

    times: np.ndarray
    duration: float
    stamps: np.ndarray | None  # Each frame's timestamp, where the container's can be trusted.
    key_packets: np.ndarray  # For each frame, the packet that decoding must start from.
    packets: np.ndarray  # For each frame, its own packet.

    def span(self, start: float | None, end: float | None) -> range:
        """The frames whose time lies in [start, end)."""
        edges = np.array([start or 0, np.inf if end is None else end])
        return range(*np.searchsorted(self.times, edges - SLACK_SECONDS))

    def sample(self, span: range, count: int) -> np.ndarray:
        """The frames on screen at the middles of `count` equal slices of the span. Short spans repeat frames."""
        start = self.times[span.start]
        instants = start + (np.arange(count) + 0.5) / count * self.length(span)
        shown = np.searchsorted(self.times, instants + SLACK_SECONDS, side="right") - 1
        return shown.clip(span.start, span.stop - 1)

    def length(self, span: range) -> float:
        end = self.times[span.stop] if span.stop < len(self.times) else self.duration
        return float(end - self.times[span.start])


def read_timeline(path: Path) -> Timeline:
    with open_video(path) as (container, stream):
        packets, reached, cut = [], 0.0, False
        for packet in container.demux():
            if packet.size and packet.pts is not None and packet.time_base:
                reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.size and packet.stream_index == stream.index:
                packets.append((packet.pts, packet.dts, packet.is_keyframe, packet.is_discard))
                cut = packet.is_corrupt
        if not packets or all(hidden for *_, hidden in packets):
            raise InputError(f"{path}: it holds no frames")
        timeline = _arrange(np.array(packets, dtype=float), container, stream)
        if cut or _promises_more(path, container, stream, timeline, reached):
            raise InputError(f"{path}: {STOPS_EARLY}")
        return timeline


def _arrange(packets: np.ndarray, container: InputContainer, stream: av.VideoStream) -> Timeline:
    pts, dts, is_key, hidden = packets.T
    numbers = np.arange(len(packets))
    keys = numbers[is_key == 1] if is_key.any() else numbers[:1]
    # A recording may begin before its first key frame, with frames that nothing can show.
    shown = numbers[(hidden == 0) & (numbers >= keys[0])]
    tick, nominal_gap = float(stream.time_base or 0), 1 / float(stream.guessed_rate or 25)
    is_avi = container.format.name == "avi"
    if not is_avi and not np.isnan(pts).any() and _steady(pts[keys]) and len(np.unique(pts)) == len(pts):
        shown = shown[pts[shown] >= pts[keys[0]]]
        shown = shown[np.argsort(pts[shown])]
        stamps, times = pts[shown], pts[shown] * tick
        key_packets = keys[np.searchsorted(pts[keys], stamps, side="right") - 1]
    else:
        # AVI stores no display order, raw streams no times, and joined broadcasts restart their clock.
        stamps, key_packets = None, np.full(len(shown), keys[0])
        times = dts[shown] * tick if _steady(dts[shown]) else np.arange(len(shown)) * nominal_gap
    last_gap = times[-1] - times[-2] if len(times) > 1 else nominal_gap
    return Timeline(times - times[0], times[-1] - times[0] + last_gap, stamps, key_packets, shown)


def _steady(clock: np.ndarray) -> bool:
    return bool(np.isfinite(clock).all() and (np.diff(clock) > 0).all())


def _promises_more(
    path: Path, container: InputContainer, stream: av.VideoStream, timeline: Timeline, reached: float
) -> bool:
    """Frame counts in headers are often wrong, so each container is asked what it does know."""
    if container.format.name == "avi":
        with path.open("rb") as file:
            declared = int.from_bytes(file.read(8)[4:], "little")
        return path.stat().st_size < declared < 0xFFFFFFFF
    if "matroska" in container.format.name:
        longest_gap = np.diff(timeline.times, append=timeline.duration).max()
        return (container.duration or 0) / av.time_base > reached + max(0.1, 2 * longest_gap)
    index = stream.index_entries
    return len(index) > 0 and index[-1].pos + index[-1].size > path.stat().st_size
