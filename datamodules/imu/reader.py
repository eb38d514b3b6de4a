"""Open any kind of sensor file, and hand out its signals in SI units at an even rate."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from actionbench.datamodules.base.reader import Durations, Reader, segment
from actionbench.datamodules.base.sequences import Ticks, summary
from actionbench.datamodules.base.view import View
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError, LayoutError, readable
from actionbench.datamodules.files.finding import find_samples
from actionbench.datamodules.imu import formats
from actionbench.datamodules.imu.resampling import resampled
from actionbench.datamodules.imu.segmentation import single_actions
from actionbench.datamodules.imu.signals import Signals, runs
from actionbench.datamodules.imu.units import ACCELERATION, GRAVITY, ROTATION, plain
from actionbench.datamodules.labels.limbs import COMBINATIONS
from actionbench.datamodules.labels.listing import MANIFEST

SUFFIXES = (*formats.TABLES, *formats.TEXTS, ".mat")
FASTEST_TURN = 100  # rad/s, beyond any wearable gyroscope's range.
LONGEST_ACTION = 10  # Seconds. Longer samples are bouts of an activity.
REPAIRS = ("rows put in the order of their times", "unfinished last lines left out")


@dataclass(frozen=True)
class SensorTimeline(Ticks):
    """Even steps, which long gaps may interrupt."""

    stretches: list[list[float]]  # The start and end in seconds of each part between gaps.


@dataclass(frozen=True)
class ImuReader(Reader):
    """`rate` is what every recording is resampled to, and the rate of one that has no times.

    The units are those of columns that state none. With `rotation_unit="none"`, all rotation reads as zero.
    """

    sensors: tuple[str, ...]
    rate: Annotated[float, Field(gt=0, le=1e4)]
    acceleration_unit: Literal["m/s2", "g"]
    rotation_unit: Literal["rad/s", "deg/s", "none"]
    time_unit: Literal["s", "ms", "us", "ns"] = "s"
    longest_gap: Annotated[float, Field(gt=0)] = 0.5  # Seconds. Shorter ones are bridged.

    @property
    def summaries(self) -> list[View]:
        return [SignalSummary(reader=self)]

    @property
    def has_gyroscope(self) -> bool:
        return self.rotation_unit != "none"

    def suited_to(self, sources: Iterable[Source]) -> "ImuReader":
        """This reader, or one without a gyroscope if none of the files has one."""
        headers = (formats.read_header(path, self.sensors) for path in dict.fromkeys(s.path for s in sources))
        return replace(self, rotation_unit="none") if all(h and not h.has_rotation for h in headers) else self

    def find(self, root: Path) -> list[Path]:
        others = ("_skeleton.mat", MANIFEST, COMBINATIONS)
        files = [file for file in find_samples(root, SUFFIXES, "sensor") if not file.name.endswith(others)]
        if not (recordings := [file for file in files if formats.is_recording(file, self.sensors)]):
            raise LayoutError(f"{root} holds no sensor files.")
        return recordings

    def timeline(self, path: Path) -> SensorTimeline:
        present = self.open(path).is_present
        return SensorTimeline(len(present), self.rate, (runs(present) / self.rate).tolist())

    def stretches(self, timeline: SensorTimeline) -> list[list[float]]:
        return timeline.stretches

    def mismatch(self, other: "ImuReader") -> str:
        ours, theirs = ((reader.sensors, reader.rate, reader.has_gyroscope) for reader in (self, other))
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
        for source in sources:
            try:
                span = segment(source, Ticks(len(signals.rotation), self.rate))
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
        """Time counts from the earliest row."""
        with readable(path):
            return self._signals(formats.read_file(path, self.sensors, self.time_unit, self.rate))

    def from_array(self, array: np.ndarray, rate: float | None, views: Sequence[Any]) -> list[Signals]:
        """(time, sensors, channels) or (time, sensors * channels), in the dataset's units."""
        count, widths = len(self.sensors), (6, 9) if self.has_gyroscope else (3, 6, 9)
        shapes = [shape for width in widths for shape in ((count, width), (count * width,))]
        if array.shape[1:] not in shapes or not len(array):
            raise ValueError(
                f"its shape is {array.shape}, and not (time, {count}, 6): acceleration and then rotation "
                f"for {', '.join(self.sensors)}"
            )
        values = array.reshape(len(array), count, -1).astype(float)
        values = np.pad(values, [(0, 0), (0, 0), (0, 9 - values.shape[2])], constant_values=np.nan)
        signals = self._signals(formats.Readings(values, np.arange(len(values)) / rate if rate else None))
        if not signals.is_present.all():
            raise ValueError(f"it has a gap of more than {self.longest_gap:g} s")
        return [signals] * len(views)

    def _signals(self, readings: formats.Readings) -> Signals:
        if self.has_gyroscope and not readings.has_rotation:
            raise ValueError(
                "it has no columns gx, gy and gz. To train on acceleration alone, pass dataset.rotation_unit=none"
            )
        values = readings.values
        times = np.arange(len(values)) / self.rate if readings.seconds is None else readings.seconds
        if len(late := times[times < np.maximum.accumulate(times)]):
            order = np.argsort(times, kind="stable")
            times, values = times[order], values[order]
        values = resampled(times, values, self.rate, self.longest_gap)
        acceleration = values[..., :3] * self._scales(readings, range(3), ACCELERATION, self.acceleration_unit)
        if self.has_gyroscope:
            rotation = values[..., 3:6] * self._scales(readings, range(3, 6), ROTATION, self.rotation_unit)
        else:
            rotation = np.zeros_like(acceleration)
        mended = (late * self.rate).astype(int), np.full(int(readings.is_torn), len(values) - 1)
        repairs = dict(zip(REPAIRS, mended, strict=True))
        signals = Signals(acceleration, rotation, values[..., 6:], self.rate, repairs=repairs)
        self._check_units(signals, readings)
        return signals

    def _scales(self, readings: formats.Readings, channels: range, scales: dict[str, float], unit: str) -> np.ndarray:
        units = [
            [readings.units.get((sensor, c), plain(unit)) for c in channels] for sensor in range(len(self.sensors))
        ]
        return np.array([[scales[name] for name in names] for names in units])

    def _check_units(self, signals: Signals, readings: formats.Readings) -> None:
        def advice(channel: int, setting: str) -> tuple[str, str]:
            if (0, channel) in readings.units:
                return "its header says", "Check the header's units"
            return getattr(self, setting), f"Check dataset.{setting}"

        if not (present := signals.is_present).any():
            raise ValueError("no row has every sensor's acceleration and rotation")
        usual = np.median(np.linalg.norm(signals.acceleration[present], axis=2)) / GRAVITY
        if not 0.2 < usual < 6:
            unit, check = advice(0, "acceleration_unit")
            raise ValueError(
                f"read as {unit}, its usual acceleration is {usual:.2g} g. {check}. The readings must include gravity"
            )
        if np.quantile(np.abs(signals.rotation[present]), 0.99) > FASTEST_TURN:
            unit, check = advice(3, "rotation_unit")
            raise ValueError(f"read as {unit}, it turns faster than any limb. {check}")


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
