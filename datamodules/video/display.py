"""Turn a decoded frame into the picture on screen."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import VideoReformatter

from actionbench.datamodules.errors import readable
from actionbench.datamodules.video.colours import to_rgb
from actionbench.datamodules.video.limits import check_frame_size

Size = tuple[int, int]  # Width and height.

# Encoders round sizes to whole blocks, so a stream that is only scaled down changes its shape by a little.
SAME_SHAPE = 0.03


def shrunk(size: Size, short_edge: int | None) -> Size:
    """The size, scaled down until its short edge is no longer than that."""
    scale = min(1, short_edge / min(size)) if short_edge else 1
    return round(size[0] * scale), round(size[1] * scale)


@dataclass(frozen=True)
class Display:
    """How stored pixels are stretched and turned."""

    size: Size  # Upright, with square pixels.
    transposed: bool
    flipped_axes: tuple[int, ...]

    @staticmethod
    def of(frame: av.VideoFrame, pixel_aspect: float) -> Display:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
        transposed = bool(abs(b) > abs(a))
        signs = (b, c) if transposed else (d, a)
        size = max(1, round(frame.width * pixel_aspect)), frame.height
        return Display(size[::-1] if transposed else size, transposed, tuple(i for i in (0, 1) if signs[i] < 0))

    def fitted(self, width: int, height: int) -> Size:
        """The largest size of this shape that fits."""
        stretch = self.size[0] / self.size[1] * height / width
        if abs(stretch - 1) < SAME_SHAPE:
            return width, height
        return max(1, round(width * min(stretch, 1))), max(1, round(height / max(stretch, 1)))

    def upright(self, pixels: np.ndarray) -> np.ndarray:
        turned = pixels.swapaxes(0, 1) if self.transposed else pixels
        return np.ascontiguousarray(np.flip(turned, self.flipped_axes) if self.flipped_axes else turned)


class Screen:
    """It has the size of a file's first frame. Frames of another shape are fitted into it, with black bars."""

    def __init__(self, path: Path, first: av.VideoFrame, stream: av.VideoStream) -> None:
        self._path, self._reformatter = path, VideoReformatter()
        self._first_aspect = stream.codec_context.sample_aspect_ratio
        self._stored_size: Size | None = None
        self._size = self.display(first, stream).size
        check_frame_size(path, *self._size)

    def display(self, frame: av.VideoFrame, stream: av.VideoStream) -> Display:
        """How the frame that was just decoded is shown. That holds until the next key frame or change of size."""
        size = frame.width, frame.height
        if frame.key_frame or size != self._stored_size:
            # The container's pixel aspect overrides the codec's, but describes only the start.
            aspect = stream.codec_context.sample_aspect_ratio
            if aspect == self._first_aspect:
                aspect = stream.sample_aspect_ratio
            self._stored_size, self._display = size, Display.of(frame, float(aspect or 1))
        return self._display

    def picture(self, frame: av.VideoFrame, display: Display, short_edge: int | None) -> np.ndarray:
        """The frame's uint8 RGB pixels."""
        width, height = shrunk(self._size, short_edge)
        size = display.fitted(width, height)
        with readable(self._path):
            progressive = _deinterlaced(frame) if frame.interlaced_frame else frame
            pixels = display.upright(to_rgb(self._reformatter, progressive, size[::-1] if display.transposed else size))
            if size == (width, height):
                return pixels
            bars = [(spare // 2, spare - spare // 2) for spare in (height - size[1], width - size[0], 0)]
            return np.pad(pixels, bars)


def _deinterlaced(frame: av.VideoFrame) -> av.VideoFrame:
    """The moment of the first field. The filter sees this frame alone, so no segment's edge changes the result."""
    graph = Graph()
    graph.threads = 1
    source = graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1))
    graph.link_nodes(source, graph.add("yadif"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    graph.vpush(None)
    return graph.vpull()
