"""Write H.264 video, frame by frame."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from actionbench.datamodules.files.writing import atomic

# A fixed quantiser on one thread: rate control gives other pixels from run to run.
ENCODING = {"qp": "22", "preset": "veryfast", "threads": "1"}


@contextmanager
def video_writer(path: Path, fps: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that adds an RGB frame with even sides. The file appears once it is whole."""
    with atomic(path) as draft, av.open(str(draft), "w", format="mp4") as container:
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), ENCODING)

        def write(frame: np.ndarray) -> None:
            if not (codec := stream.codec_context).is_open:
                codec.height, codec.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))

        yield write
        container.mux(stream.encode())
