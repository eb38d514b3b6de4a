"""Contact sheets, animations and thumbnails."""

import base64
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL.Image import fromarray

from actionbench.bench.console import log
from actionbench.bench.data.dataset import Dataset
from actionbench.bench.report.figures import new_figure, rendered, styled
from actionbench.bench.report.page import Thumbnails
from actionbench.bench.statistics.tables import Table
from actionbench.datamodules.base.modality import write_caption
from actionbench.datamodules.base.view import View
from actionbench.datamodules.caching.cache import compute_now
from actionbench.datamodules.files.writing import atomic
from actionbench.datamodules.modalities import MODALITIES, leading

ANIMATIONS, ANIMATION_COLUMNS = 12, 4


def strips(dataset: Dataset, modality: str, positions: Sequence[int]) -> np.ndarray:
    typical = float(np.median(dataset.summary(modality)["seconds"]))
    return _computed(dataset, MODALITIES[modality].strip(dataset.readers[modality], typical), positions)


def spread_out(positions: Sequence[int], most: int) -> list[int]:
    return [positions[i] for i in np.unique(np.linspace(0, len(positions) - 1, most).astype(int))]


def write_figures(path: Path, dataset: Dataset, modality: str, positions: Sequence[int]) -> None:
    """An animation of up to twelve samples, where the modality has one."""
    if not (view := MODALITIES[modality].animation(dataset.readers[modality])):
        return
    positions = spread_out(positions, ANIMATIONS)
    films = np.pad(_computed(dataset, view, positions), [(0,), (0,), (14,), (0,), (0,)], constant_values=255)
    for film, position in zip(films, positions, strict=True):
        for frame in film:
            write_caption(frame, dataset.catalog.labels[position][:20], (6, 14), scale=0.4)
    padded = np.concatenate([films, np.full_like(films[:1], 255).repeat(-len(films) % ANIMATION_COLUMNS, axis=0)])
    lines = [np.concatenate(list(line), axis=2) for line in np.split(padded, len(padded) // ANIMATION_COLUMNS)]
    seconds = float(np.median(dataset.summary(modality)["seconds"][positions]))
    _write_animation(path, list(np.concatenate(lines, axis=1)), seconds)


def _computed(dataset: Dataset, view: View, positions: Sequence[int]) -> np.ndarray:
    sources = dataset.catalog.sources(view.modality)
    return compute_now(dataset.readers[view.modality], [view], [sources[i] for i in positions])[0]


@styled()
def write_sheet(path: Path, dataset: Dataset, modality: str, rows: Sequence[Sequence[int]]) -> None:
    """A picture with one line of samples per row of positions, each under its label and id."""
    pictures = iter(strips(dataset, modality, [position for row in rows for position in row]))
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
            modality = leading(table.content)
            is_same = catalog.digest == table.spec.data.digest and modality in catalog.modalities
            if ids and is_same and catalog.content_digest(modality) == table.content[modality]:
                pictures = strips(dataset, modality, [catalog.ids.index(name) for name in ids])
                return {name: _data_url(picture) for name, picture in zip(ids, pictures, strict=True)}
        if ids:
            log.warning("Table %s gets no thumbnails, since it was made on other data.", table.id)
        return {}

    return thumbnails


def _data_url(picture: np.ndarray) -> str:
    jpeg = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"


def _write_animation(path: Path, frames: Sequence[np.ndarray], seconds: float) -> None:
    first, *rest = map(fromarray, frames)
    with atomic(path) as draft:
        first.save(
            draft, "GIF", save_all=True, append_images=rest, duration=max(20, 1000 * seconds / len(frames)), loop=0
        )
