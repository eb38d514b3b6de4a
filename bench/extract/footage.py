"""One sample's footage: search it for people, then cut out their crops and poses."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from actionbench.baselines.video.people import Detector, PoseEstimator
from actionbench.bench.extract.tracking import Sighting, Track
from actionbench.datamodules.base.reader import segment
from actionbench.datamodules.base.sequences import resample
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.files.writing import remembered, write_array
from actionbench.datamodules.skeleton.layout import read_layout
from actionbench.datamodules.skeleton.previews.stick_figure import draw
from actionbench.datamodules.video.decoders import find_decoder, on_screen
from actionbench.datamodules.video.reader import VideoReader
from actionbench.datamodules.video.timeline import Timeline
from actionbench.datamodules.video.writing import video_writer

EDGE = 1080  # Larger frames are shrunk to this short edge.
CROP = np.array([192, 256])  # Width and height.
MARGIN, SMOOTHING_SECONDS = 1.25, 0.1
POSE_FPS, LEAST_CONFIDENCE = 30, 0.3
KEPT_COLOUR, OTHER_COLOUR, CROP_COLOUR = (0, 220, 90), (200, 200, 200), (255, 220, 0)


@dataclass(frozen=True)
class Footage:
    """Boxes are in units of the frame's height."""

    source: Source
    reader: VideoReader

    @cached_property
    def timeline(self) -> Timeline:
        return self.reader.timeline(self.source.path)

    @cached_property
    def span(self) -> range:
        return segment(self.source, self.timeline)

    @cached_property
    def seconds(self) -> float:
        return self.timeline.length(self.span)

    def search(
        self, detector: Callable[[], Detector], threshold: float, every: float, memo: Path
    ) -> tuple[list[Sighting], float]:
        """The sightings, and the frame's width. They are remembered in `memo`, since this is the slow part."""

        def look() -> Iterator[list]:
            numbers = np.unique(self.timeline.sample(self.span, max(3, round(self.seconds / every))))
            for number, frame in zip(numbers, self._frames(numbers), strict=True):
                people, balls = detector()(frame, threshold)
                yield [self.timeline.times[number], frame.shape[1] / len(frame), people.tolist(), balls.tolist()]

        found = remembered(memo, lambda: list(look()))
        scale = [found[0][1], 1] * 2
        sightings = [
            Sighting(time, *(np.reshape(corners, (-1, 4)) * scale for corners in boxes)) for time, _, *boxes in found
        ]
        return sightings, scale[0]

    def cut(
        self, kept: Mapping[Path, Track], others: list[Track], estimator: PoseEstimator | None, annotated: Path | None
    ) -> None:
        """Write each kept person's clip, with their poses beside it. An uneven frame rate is made even."""
        numbers = self.timeline.sample(self.span, len(self.span))
        times, fps = self.timeline.times[numbers], len(numbers) / self.seconds
        boxes = {track: track.at(times) for track in (*kept.values(), *others)}
        windows = {track: _windows(boxes[track], fps) for track in kept.values()}
        poses = []
        with ExitStack() as stack:
            writers = {track: stack.enter_context(video_writer(path, fps)) for path, track in kept.items()}
            show = stack.enter_context(video_writer(annotated, fps)) if annotated else None
            for t, frame in enumerate(self._frames(numbers)):
                for track, write in writers.items():
                    write(_crop(frame, windows[track][t] * len(frame)))
                if estimator:
                    joints = estimator(frame, [boxes[track][t] * len(frame) for track in writers])
                    poses.append(np.where(joints[..., 2:] >= LEAST_CONFIDENCE, joints[..., :2], np.nan))
                if show:
                    outlines = [
                        (box[t], KEPT_COLOUR if track in windows else OTHER_COLOUR) for track, box in boxes.items()
                    ]
                    outlines += [(window[t], CROP_COLOUR) for window in windows.values()]
                    show(_annotate(frame, outlines, poses[-1] if poses else np.zeros(0)))
        for path, skeleton in zip(kept, np.swapaxes(poses, 0, 1) if poses else (), strict=False):
            write_array(
                path.with_suffix(".npy"), resample(skeleton, max(1, round(POSE_FPS * self.seconds))).astype(np.float32)
            )

    def _frames(self, numbers: np.ndarray) -> Iterator[np.ndarray]:
        decoded = find_decoder(self.reader.decoder)(self.source.path, self.timeline, [self.span])
        return (picture(EDGE) for _, picture in on_screen(decoded, [(int(number), EDGE) for number in numbers]))


def _windows(boxes: np.ndarray, fps: float) -> np.ndarray:
    """They move smoothly and zoom slowly, so that a raised arm does not make the player shrink."""
    centres = gaussian_filter1d((boxes[:, :2] + boxes[:, 2:]) / 2, SMOOTHING_SECONDS * fps, axis=0, mode="nearest")
    needed = ((boxes[:, 2:] - boxes[:, :2]) / CROP).max(axis=1)
    scale = gaussian_filter1d(maximum_filter1d(needed, max(1, round(fps))), fps / 2, mode="nearest")
    half = MARGIN * scale[:, None] * CROP / 2
    return np.hstack([centres - half, centres + half])


def _crop(frame: np.ndarray, window: np.ndarray) -> np.ndarray:
    """What lies outside the frame is black."""
    scale = CROP[1] / (window[3] - window[1])
    if scale < 0.7:  # Warping alone would alias.
        frame, window = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), window * scale
        scale = 1
    return cv2.warpAffine(frame, scale * np.array([[1, 0, -window[0]], [0, 1, -window[1]]]), CROP.tolist())


def _annotate(
    frame: np.ndarray, outlines: list[tuple[np.ndarray, tuple[int, int, int]]], people: np.ndarray
) -> np.ndarray:
    canvas = frame[: len(frame) // 2 * 2, : frame.shape[1] // 2 * 2].copy()
    for box, colour in outlines:
        corner, opposite = (box * len(frame)).astype(int).reshape(2, 2).tolist()
        cv2.rectangle(canvas, corner, opposite, colour, 1 + len(frame) // 400)
    return draw(canvas, people, read_layout("coco17")) if len(people) else canvas
