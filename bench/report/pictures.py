"""Frames of the data itself: contact sheets and thumbnails."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from actionbench.bench.config.datasets import Dataset
from actionbench.bench.console import log
from actionbench.bench.report.figures import new_figure, rendered, styled
from actionbench.bench.report.page import Thumbnails
from actionbench.bench.results.standings import Table
from actionbench.datamodules.cache import compute_now
from actionbench.datamodules.files import atomic
from actionbench.datamodules.video.clip import Clip, VideoView


@dataclass(frozen=True)
class Strip(VideoView):
    """Three frames side by side, each fitted whole into a white square."""

    frames: int = 3
    size: int = 112

    def compute(self, clip: Clip) -> np.ndarray:
        height, width = (np.array(clip.frames.shape[1:3]) * self.size / max(clip.frames.shape[1:3])).astype(int).clip(1)
        frames = np.hstack([cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA) for frame in clip.frames])
        spare = self.size - height, self.frames * (self.size - width)
        return np.pad(frames, [*((gap // 2, gap - gap // 2) for gap in spare), (0, 0)], constant_values=255)


def strips(dataset: Dataset, positions: Sequence[int]) -> np.ndarray:
    sources = dataset.catalog.sources("video")
    return compute_now(dataset.readers["video"], [Strip()], [sources[i] for i in positions])[0]


@styled()
def write_sheet(path: Path, dataset: Dataset, rows: Sequence[Sequence[int]]) -> None:
    """A picture with one line of clips per row of positions, each under its label and id."""
    pictures = iter(strips(dataset, [position for row in rows for position in row]))
    columns = max(map(len, rows))
    figure = new_figure(3.6 * columns, 1.6 * len(rows), layout=None)
    for line, row in enumerate(rows):
        for column, position in enumerate(row):
            place = (column + 0.03) / columns, 1 - (line + 0.98) / len(rows), 0.94 / columns, 0.72 / len(rows)
            axes, sample = figure.add_axes(place), dataset.catalog.samples[position]
            axes.imshow(next(pictures))
            axes.set_title(f"{sample.label[:50]}\n{sample.id[-56:]}", fontsize=7, pad=2)
            axes.set_axis_off()
    with atomic(path) as draft:
        draft.write_bytes(rendered(figure, "png"))


def thumbnails_from(datasets: Sequence[Dataset]) -> Thumbnails:
    """A table gets pictures only from the very data that its records were made on."""

    def thumbnails(table: Table, ids: Sequence[str]) -> dict[str, str]:
        for dataset in datasets:
            catalog = dataset.catalog
            if ids and (catalog.digest, catalog.content_digest("video")) == (
                table.entry.data.digest,
                table.content["video"],
            ):
                pictures = strips(dataset, [catalog.ids.index(name) for name in ids])
                return {name: _data_url(picture) for name, picture in zip(ids, pictures, strict=True)}
        if ids:
            log.warning("Table %s gets no thumbnails, since it was made on other data.", table.id)
        return {}

    return thumbnails


def _data_url(picture: np.ndarray) -> str:
    jpeg = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"
