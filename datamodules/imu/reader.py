"""Open any kind of sensor file, and hand out its signals in SI units at an even rate."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from actionbench.datamodules.base.reader import Durations, Reader, segment
from actionbench.datamodules.base.sequences import Ticks, summary
from actionbench.datamodules.base.view import View
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError, LayoutError, readable
from actionbench.datamodules.files.finding import find_samples
from actionbench.datamodules.imu import formats, survey
from actionbench.datamodules.imu.clock import Clock
from actionbench.datamodules.imu.columns import describe_columns
from actionbench.datamodules.imu.joining import REPAIRS, joined, shared_steps
from actionbench.datamodules.imu.parts import Part, Recording, recording_of, recordings_among
from actionbench.datamodules.imu.segmentation import single_actions
from actionbench.datamodules.imu.settings import SensorSettings
from actionbench.datamodules.imu.signals import Signals, runs
from actionbench.datamodules.imu.units import GRAVITY
from actionbench.datamodules.labels.limbs import COMBINATIONS
from actionbench.datamodules.labels.listing import MANIFEST

SUFFIXES = (*formats.TABLES, *formats.TEXTS, ".mat")
LONGEST_ACTION = 10  # Seconds. Longer samples are bouts of an activity.
GYROSCOPE, WITH_GRAVITY = "gyroscope", "acceleration with gravity"
MOST_HEADERS_COMPARED, MOST_LAYOUTS_SHOWN = 2000, 10


@dataclass(frozen=True)
class SensorTimeline(Ticks):
    """Even steps, which long gaps may interrupt."""

    stretches: list[list[float]]  # The start and end in seconds of each part between gaps.


@dataclass(frozen=True)
class ImuReader(Reader, SensorSettings):
    """Any file of a recording stands for all of them."""

    @property
    def summaries(self) -> list[View]:
        return [SignalSummary(reader=self)]

    @property
    def offers(self) -> set[str]:
        return {*[GYROSCOPE] * self.has_gyroscope, *[WITH_GRAVITY] * (not self.lacks_gravity)}

    @property
    def is_settled(self) -> bool:
        return bool(self.acceleration_unit and self.rotation_unit and not self.needs_clock)

    def suited_to(self, sources: Iterable[Source]) -> ImuReader:
        return survey.suited(self, list(dict.fromkeys(source.path for source in sources)))

    def find(self, root: Path) -> list[Path]:
        return [recording.paths[0] for recording in self.recordings(root)]

    def recordings(self, root: Path) -> list[Recording]:
        others = ("_skeleton.mat", MANIFEST, COMBINATIONS)
        files = [file for file in find_samples(root, SUFFIXES, "sensor") if not file.name.endswith(others)]
        if not (found := recordings_among((f for f in files if formats.is_recording(f, self.sensors)), self.sensors)):
            raise LayoutError(f"{root} holds no sensor files.")
        return found

    def files(self, path: Path) -> list[Path]:
        return recording_of(path, self.sensors, self.has_gyroscope).paths

    def columns(self, sources: Sequence[Source]) -> list[tuple[Path, str, str]]:
        layouts: dict[str, list[Part]] = {}
        paths = list(dict.fromkeys(source.path for source in sources))
        for path in paths[:: 1 + len(paths) // MOST_HEADERS_COMPARED]:
            for part in recording_of(path, self.sensors, self.has_gyroscope).parts:
                if header := formats.read_header(part.path, part.sensors):
                    layout = repr((part.sensors, header.headings, header.channels, header.conventions))
                    layouts.setdefault(layout, []).append(part)
        rows = []
        for parts in list(layouts.values())[:MOST_LAYOUTS_SHOWN]:
            for part in parts[:3]:  # The first may be broken.
                with suppress(InputError):
                    file = formats.read_file(part.path, part.sensors, self)
                    rows += [(part.path, *column) for column in describe_columns(file, self)]
                    break
        return rows

    def timeline(self, path: Path) -> SensorTimeline:
        present = self.open(path).is_present
        return SensorTimeline(len(present), self.rate, (runs(present) / self.rate).tolist())

    def stretches(self, timeline: SensorTimeline) -> list[list[float]]:
        return timeline.stretches

    def mismatch(self, other: ImuReader) -> str:
        ours, theirs = ((reader.sensors, reader.rate, reader.offers) for reader in (self, other))
        return "" if ours == theirs else "sensors or rates"

    def units(self, whole: Source, trained_on: Durations) -> list[tuple[Source, tuple[float, float]]] | None:
        # Single actions last as long as they take. Samples of one length were cut by the clock, and may be still.
        is_fixed = trained_on.longest <= 1.02 * trained_on.typical + 1 / self.rate
        is_continuous = not trained_on.single_actions and (is_fixed or trained_on.typical > LONGEST_ACTION)
        if is_continuous or not self.has_gyroscope:  # Effort is mostly the rate of turn.
            return None
        signals = self.open(whole.path)
        span = segment(whole, Ticks(len(signals.rotation), self.rate))
        found = (single_actions(signals[span.start : span.stop], trained_on.typical) + span.start) / self.rate
        return [(replace(whole, start=first, end=last), (start, end)) for first, start, end, last in found.tolist()]

    def read(self, sources: Sequence[Source], views: Sequence[Any]) -> Iterator[tuple[Source, list[Any] | InputError]]:
        signals = self.open(sources[0].path)
        shared = shared_steps(signals) if len(self.files(sources[0].path)) > 1 else range(len(signals.rotation))
        for source in sources:
            try:
                span = segment(source, Ticks(len(signals.rotation), self.rate))
                start, stop = span.start if source.start else shared.start, span.stop if source.end else shared.stop
                span = range(start, stop) or span
                if len(gap := np.flatnonzero(~signals.is_present[span.start : span.stop])):
                    raise InputError(
                        f"{source.path}: a gap of more than {self.longest_gap:g} s opens at "
                        f"{span[gap[0]] / self.rate:.2f} s. Cut around it, or raise dataset.longest_gap"
                    )
            except InputError as error:
                yield source, error
            else:
                yield source, [signals[span.start : span.stop]] * len(views)

    def open(self, path: Path) -> Signals:
        """Time counts from the earliest row of the recording's first file."""
        parts = recording_of(path, self.sensors, self.has_gyroscope).parts
        with readable(parts[0].path):
            return joined([formats.read_file(part.path, part.sensors, self) for part in parts], self)

    def from_array(self, array: np.ndarray, rate: float | None, views: Sequence[Any]) -> list[Signals]:
        """(time, sensors, channels) or (time, sensors * channels), in the dataset's units or else in SI units."""
        count, widths = len(self.sensors), (6, 9) if self.has_gyroscope else (3, 6, 9)
        shapes = [shape for width in widths for shape in ((count, width), (count * width,))]
        if array.shape[1:] not in shapes or not len(array):
            raise ValueError(
                f"its shape is {array.shape}, and not (time, {count}, 6): acceleration and then rotation "
                f"for {', '.join(self.sensors)}"
            )
        values = array.reshape(len(array), count, -1).astype(float)
        values = np.pad(values, [(0, 0), (0, 0), (0, 9 - values.shape[2])], constant_values=np.nan)
        clock = Clock("", np.arange(len(values)) / (rate or self.rate), len(values))
        settings = replace(
            self, acceleration_unit=self.acceleration_unit or "m/s2", rotation_unit=self.rotation_unit or "rad/s"
        )
        signals = joined([formats.Readings(values, self.sensors, clock=clock)], settings)
        if not signals.is_present.all():
            raise ValueError(f"it has a gap of more than {self.longest_gap:g} s")
        return [signals] * len(views)


@dataclass(frozen=True, kw_only=True)
class ImuView(View):
    """Subclass it as a frozen dataclass, and give it `compute(signals)`.

    Attributes:
        reader: The dataset's reader, which is handed in. Its `sensors` names the sensors.
    """

    modality: ClassVar[str] = "imu"

    reader: ImuReader

    def blank(self) -> Signals:
        shape = (3, max(8, round(2 * self.reader.rate)), len(self.reader.sensors), 3)
        acceleration, rotation, magnetic = np.random.default_rng(0).normal(size=shape)
        return Signals(acceleration + np.array([0, 0, GRAVITY]), rotation, magnetic, self.reader.rate)


@dataclass(frozen=True, kw_only=True)
class SignalSummary(ImuView):
    is_summary: ClassVar[bool] = True

    def compute(self, signals: Signals) -> np.ndarray:
        motion = signals.rotation if self.reader.has_gyroscope else signals.acceleration
        repairs = {kind: len(signals.repairs.get(kind, ())) for kind in REPAIRS}
        return summary(signals.duration, motion.astype(np.float32), repairs)
