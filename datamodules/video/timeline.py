"""When each frame of a file is shown, found from its packets without decoding them."""

from array import array
from dataclasses import dataclass
from math import nan
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.pictures import numbered_pictures
from actionbench.datamodules.video import clock
from actionbench.datamodules.video.container import open_video
from actionbench.datamodules.video.limits import MAX_FRAMES, MAX_HOURS, check_limit

# Matroska rounds timestamps to milliseconds, so a frame may sit that far before its true time.
SLACK_SECONDS = 1e-3
# These store each frame's own duration, and no timestamps.
ANIMATIONS = ("gif", "apng")
PICTURE_FPS = 25  # As FFmpeg shows numbered pictures.
STOPS_EARLY = "the data stops early, as after an interrupted download or recording"


@dataclass(frozen=True)
class Timeline:
    """Frames are numbered in the order shown, and times count from the first frame."""

    times: np.ndarray
    duration: float
    stamps: np.ndarray | None  # Each frame's timestamp, where the container stores the order shown.
    packets: np.ndarray  # For each frame, its own packet. Without stamps, they are in the order stored.
    key_frames: np.ndarray  # The later frames at which the container says that decoding can start.
    first_packet: int  # Where decoding starts for the frames before those.
    pictures: tuple[Path, ...] = ()  # Each frame's file, where every frame has its own.

    @staticmethod
    def even(count: int, fps: float, pictures: tuple[Path, ...] = ()) -> Timeline:
        numbers = np.arange(count)
        return Timeline(numbers / fps, count / fps, None, numbers, numbers[:0], 0, pictures)

    def span(self, start: float | None, end: float | None) -> range:
        """The frames whose time lies in [start, end)."""
        edges = np.array([start or 0, np.inf if end is None else end])
        return range(*np.searchsorted(self.times, edges - SLACK_SECONDS))

    def sample(self, span: range, count: int) -> np.ndarray:
        """The frames on screen at the middles of `count` equal slices of the span. Short spans repeat frames."""
        return self.shown_at(span, (np.arange(count) + 0.5) / count * self.length(span))

    def shown_at(self, span: range, seconds: np.ndarray) -> np.ndarray:
        """The span's frames that are on screen that long after its start."""
        shown = np.searchsorted(self.times, self.times[span.start] + seconds + SLACK_SECONDS, side="right") - 1
        return shown.clip(span.start, span.stop - 1)

    def length(self, span: range) -> float:
        end = self.times[span.stop] if span.stop < len(self.times) else self.duration
        return float(end - self.times[span.start])


def read_timeline(path: Path, fps: float | None = None) -> Timeline:
    """Read a file's packets once. A file that is cut short, or beyond a limit, is refused.

    `fps` is for numbered pictures, which have no times of their own.
    """
    if pictures := numbered_pictures(path):
        check_limit(path, len(pictures), MAX_FRAMES, "frames")
        timeline = Timeline.even(len(pictures), fps or PICTURE_FPS, tuple(pictures.values()))
        check_limit(path, timeline.duration / 3600, MAX_HOURS, "hours of video at its frame rate")
        return timeline
    with open_video(path) as (container, stream):
        check_limit(path, len(stream.index_entries), MAX_FRAMES, "frames")
        values, count, reached, cut = array("d"), 0, 0.0, False
        for packet in container.demux():
            if not packet.size:
                continue
            pts, dts, duration = packet.pts, packet.dts, packet.duration or 0
            if pts is not None:
                reached = max(reached, (pts + duration) * float(packet.time_base or 0))
            if packet.stream_index == stream.index:
                count, cut = count + 1, packet.is_corrupt
                check_limit(path, count, MAX_FRAMES, "frames or more")
                values.extend((nan if pts is None else pts, nan if dts is None else dts, duration))
                values.extend((packet.is_keyframe, packet.is_discard))
        timeline = _arrange(path, np.frombuffer(values).reshape(-1, 5), container, stream)
        check_limit(path, timeline.duration / 3600, MAX_HOURS, "hours of video by its timestamps")
        if cut or _promises_more(path, container, stream, timeline, reached):
            raise InputError(f"{path}: {STOPS_EARLY}")
        return timeline


def _arrange(path: Path, packets: np.ndarray, container: InputContainer, stream: av.VideoStream) -> Timeline:
    pts, dts, durations = packets.T[:3] * float(stream.time_base or 0)
    is_key, hidden = packets.T[3:] == 1
    # A recording may begin before its first key frame, with frames that nothing can show.
    first = int(is_key.argmax()) if is_key.any() else 0
    shown = first + np.flatnonzero(~hidden[first:])
    if not len(shown):
        raise InputError(f"{path}: it holds no frames")
    name, nominal_gap = container.format.name, 1 / float(stream.guessed_rate or 25)
    # Ogg stores a still picture as a long step.
    may_jump = bool(container.format.flags & Flags.ts_discont.value) and name != "ogg"
    if name == "avi" or (name == "asf" and stream.codec_context.has_b_frames) or np.isnan(pts[shown]).any():
        # AVI and ASF store no display order, and raw streams no times.
        stamps, key_frames = None, shown[:0]
        times = clock.spread_repeats(clock.decoding_times(dts[shown], may_jump, nominal_gap), nominal_gap)
    else:
        gap = clock.usual_gap(pts[shown], nominal_gap)
        joined = clock.join_pieces(pts[shown], dts[shown], is_key[shown], may_jump, gap)
        order = np.argsort(joined, kind="stable")
        if not hidden[first]:
            order = order[joined[order] >= joined[0]]
        shown, stamps = shown[order], joined[order]
        times = clock.spread_repeats(stamps, gap)
        is_distinct = (np.diff(stamps, prepend=stamps[0]) > 0) & (np.diff(stamps, append=np.inf) > 0)
        key_frames = np.flatnonzero(is_key[shown] & is_distinct)
    duration = times[-1] - times[0] + clock.last_duration(times, durations[shown[-1]], name in ANIMATIONS, nominal_gap)
    return Timeline(times - times[0], duration, stamps, shown, key_frames, first)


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
