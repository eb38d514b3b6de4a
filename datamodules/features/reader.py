"""Hand out each sample's features as (steps, dimensions)."""

import hashlib
import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from actionbench.datamodules.base.reader import Durations, Reader, segment
from actionbench.datamodules.base.sequences import Ticks
from actionbench.datamodules.base.view import View
from actionbench.datamodules.catalog import MOST_SAMPLES, Source
from actionbench.datamodules.errors import InputError, readable
from actionbench.datamodules.features.formats import FORMATS, Array, as_floats, open_array
from actionbench.datamodules.files.finding import find_samples

log = logging.getLogger(__name__)

MOST_DIMENSIONS = 2**17
MOST_VALUES = 2**28  # Of one sample.
PROBED_SAMPLES = 32
# What the video_features package saves beside each array.
SIDECARS = ("_fps.npy", "_timestamps_ms.npy")
ROW = "row "


def row_source(matrix: Path, row: int) -> Source:
    return Source(matrix, part=f"{ROW}{row}")


@dataclass(frozen=True)
class FeatureReader(Reader):
    dimensions: Annotated[int, Field(ge=1, le=MOST_DIMENSIONS)] | None = None  # None until the files have been seen.
    time_axis: Annotated[int, Field(ge=0, le=1)] = 0
    array: str | None = None
    fps: Annotated[float, Field(gt=0, le=1000)] | None = None  # Without it, a step counts as a second.
    extractor: str | None = field(default=None, compare=False)

    @property
    def summaries(self) -> list[View]:
        return [FeatureSummary(reader=self)]

    @property
    def is_settled(self) -> bool:
        return self.dimensions is not None

    def find(self, root: Path) -> list[Path]:
        return [path for path in find_samples(root, FORMATS, "feature") if not path.name.endswith(SIDECARS)]

    def timeline(self, path: Path) -> Ticks:
        with readable(path):
            return self._ticks(self._shape(open_array(path, self.array))[0])

    def rows(self, whole: Source, trained_on: Durations) -> dict[int, Source]:
        """A file with one axis more than the model's samples had is a matrix of samples."""
        path, had_steps = whole.path, round(trained_on.longest * (self.fps or 1)) > 1
        array = open_array(path, self.array)
        if sum(size > 1 for size in array.shape[1:]) <= had_steps or len(array) == 1:
            return {}
        if len(array) > MOST_SAMPLES:
            raise InputError(f"{path}: it has {len(array):,} rows, and the limit is {MOST_SAMPLES:,}")
        return {row: row_source(path, row) for row in segment(whole, Ticks(len(array), 1))}

    def units(self, whole: Source, trained_on: Durations) -> list[tuple[Source, tuple[float, float]]] | None:
        """Without a rate, a file is one sample however long it is."""
        return None if self.fps else [(whole, (whole.start or 0, whole.end or self.timeline(whole.path).duration))]

    def mismatch(self, other: FeatureReader) -> str:
        return "" if self.dimensions == other.dimensions else "features' dimensions"

    def suited_to(self, sources: Iterable[Source]) -> FeatureReader:
        """With the dimensions that most of the samples have."""
        sources = sorted(sources, key=lambda source: (source.path, source.part))
        if not self.fps and (cut := next((source for source in sources if source.start or source.end), None)):
            raise InputError(f"{cut.place}: segments are in seconds, so pass the steps a second as dataset.fps.")
        reader = self if self.dimensions else replace(self, dimensions=self._usual_dimensions(sources))
        rate = f"{self.fps:g} steps a second" if self.fps else "no dataset.fps, so a step counts as a second"
        log.info("The features have %d dimensions, and %s.", reader.dimensions, rate)
        return reader

    def read(self, sources: Sequence[Source], views: Sequence[Any]) -> Iterator[tuple[Source, list[Any] | InputError]]:
        array = open_array(sources[0].path, self.array)
        for source in sources:
            try:
                with readable(source.path, source.part):
                    steps = self._steps(_part(array, source), source)
            except InputError as error:
                yield source, error
            else:
                yield source, [steps] * len(views)

    def from_array(self, array: np.ndarray, rate: float | None, views: Sequence[Any]) -> list[np.ndarray]:
        """As one sample's file holds them."""
        return [self._steps(array, Source(Path()))] * len(views)

    def _ticks(self, count: int) -> Ticks:
        return Ticks(count, self.fps or 1)

    def _shape(self, array: Array) -> tuple[int, int]:
        """Its steps and dimensions. Batches and pooling leave further axes of length 1, which are dropped."""
        shape = tuple(array.shape)
        sizes = shape if len(shape) <= 2 else [size for size in shape if size != 1] or [1]
        if not 1 <= len(sizes) <= 2 or 0 in sizes:
            raise ValueError(
                f"its shape is {shape}, and a sample is (dimensions) or (steps, dimensions). "
                "Average over any crops or patches first"
            )
        steps, dimensions = (1, sizes[0]) if len(sizes) == 1 else (sizes[self.time_axis], sizes[1 - self.time_axis])
        if dimensions > MOST_DIMENSIONS or math.prod(sizes) > MOST_VALUES:
            raise ValueError(
                f"its shape is {shape}, and the limits are {MOST_DIMENSIONS:,} dimensions and {MOST_VALUES:,} values"
            )
        return steps, dimensions

    def _steps(self, array: Array, source: Source) -> np.ndarray:
        count, dimensions = self._shape(array)
        if dimensions != self.dimensions:
            raise ValueError(
                f"its shape {tuple(array.shape)} gives {dimensions} dimensions, where {self.dimensions} are expected"
            )
        span = segment(source, self._ticks(count))
        steps = array.reshape(dimensions, count).T if self.time_axis else array.reshape(count, dimensions)
        steps = np.ascontiguousarray(as_floats(steps[span.start : span.stop]))
        if not (is_finite := np.isfinite(steps).all(axis=1)).all():
            raise ValueError(f"step {span.start + is_finite.argmin()} holds NaN or an infinite value")
        return steps

    def _usual_dimensions(self, sources: Sequence[Source]) -> int:
        shapes, errors, opened = [], [], lru_cache(1)(open_array)
        for source in sources[:: -(-len(sources) // PROBED_SAMPLES)]:
            try:
                with readable(source.path, source.part):
                    shapes.append(self._shape(_part(opened(source.path, self.array), source)))
            except InputError as error:
                errors.append(error)
        if not shapes:
            raise errors[0]
        steps, widths = (Counter(sizes) for sizes in zip(*shapes, strict=True))
        [(usual, count)] = widths.most_common(1)
        if usual == 1 or (len(steps) == 1 and 1 not in steps and count < 0.75 * len(shapes)):
            raise InputError(
                f"The features, such as {sources[0].place}, seem to have their dimensions on axis {self.time_axis}. "
                f"If so, pass dataset.time_axis={1 - self.time_axis}. If not, pass dataset.dimensions={usual}."
            )
        return usual


def _part(array: Array, source: Source) -> Array:
    return array[int(source.part.removeprefix(ROW))] if source.part else array


@dataclass(frozen=True, kw_only=True)
class FeatureView(View):
    """Subclass it as a frozen dataclass, and give it `compute(steps)`, for float32 of (steps, dimensions)."""

    modality: ClassVar[str] = "features"

    reader: FeatureReader

    @property
    def weights(self) -> dict[str, str]:
        """Nothing is loaded, but some network saw the samples, and the leaderboard says so."""
        name = self.reader.extractor
        return {f"{name} (features computed elsewhere)" if name else "unknown (features computed elsewhere)": ""}

    def blank(self) -> np.ndarray:
        return np.random.default_rng(0).standard_normal((16, self.reader.dimensions or 8), np.float32)


@dataclass(frozen=True, kw_only=True)
class FeatureSummary(FeatureView):
    is_summary: ClassVar[bool] = True

    def compute(self, steps: np.ndarray) -> np.ndarray:
        """Equal values are a copy in any format, unless they are constant, as a failed extraction leaves them."""
        mark = hashlib.sha256(steps.data).digest()[:16] if steps.min() < steps.max() else bytes(16)
        return np.array((len(steps) / (self.reader.fps or 1), mark), [("seconds", np.float32), ("mark", "V16")])
