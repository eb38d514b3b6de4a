"""Open any kind of sensor file, and hand out its signals in SI units at an even rate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.ndimage import uniform_filter1d

from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError, readable
from actionbench.datamodules.files import find_samples
from actionbench.datamodules.imu import formats
from actionbench.datamodules.imu.segmentation import single_actions
from actionbench.datamodules.imu.signals import GRAVITY, Signals
from actionbench.datamodules.limbs import COMBINATIONS
from actionbench.datamodules.listing import MANIFEST
from actionbench.datamodules.reader import Reader, segment
from actionbench.datamodules.sequences import Ticks, summary
from actionbench.datamodules.view import View

FORMATS = {".csv": formats.read_csv, ".tsv": formats.read_csv, ".txt": formats.read_dsads, ".mat": formats.read_mat}
UNITS = {"m/s2": 1, "g": GRAVITY, "rad/s": 1, "deg/s": np.pi / 180, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
FASTEST_TURN = 100  # rad/s, beyond any wearable gyroscope's range.
MOST_STEPS = 50_000_000


@dataclass(frozen=True)
class ImuReader(Reader):
    """`rate` is what every recording is resampled to, and the rate of one that has no times."""

    sensors: tuple[str, ...]
    rate: Annotated[float, Field(gt=0, le=1e4)]
    acceleration_unit: Literal["m/s2", "g"]
    rotation_unit: Literal["rad/s", "deg/s"]
    time_unit: Literal["s", "ms", "us", "ns"] = "s"
    longest_gap: Annotated[float, Field(gt=0)] = 0.5  # Seconds. Shorter ones are bridged.

    @property
    def summaries(self) -> list[View]:
        return [SignalSummary(reader=self)]

    def find(self, root: Path) -> list[Path]:
        """Text files are DSADS's, so a README is not taken for one."""
        files = find_samples(root, FORMATS, "sensor")
        others = ("_skeleton.mat", MANIFEST, COMBINATIONS)
        return [f for f in files if not f.name.endswith(others) and (f.suffix != ".txt" or f.stem[1:].isdecimal())]

    def timeline(self, path: Path) -> Ticks:
        return Ticks(len(self.open(path).rotation), self.rate)

    def mismatch(self, other: "ImuReader") -> str:
        return "" if (self.sensors, self.rate) == (other.sensors, other.rate) else "sensors or rates"

    def units(self, whole: Source, typical_seconds: float) -> list[tuple[Source, tuple[float, float]]]:
        signals = self.open(whole.path)
        span = segment(whole, Ticks(len(signals.rotation), self.rate))
        found = (single_actions(signals[span.start : span.stop], typical_seconds) + span.start) / self.rate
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
        """Time counts from the first row."""
        with readable(path):
            stamps, values = FORMATS.get(path.suffix.lower(), formats.read_csv)(path, self.sensors)
            times = np.arange(len(values)) / self.rate if stamps is None else self._seconds(stamps)
            values = self._even(times, values)
            acceleration = values[..., :3] * UNITS[self.acceleration_unit]
            signals = Signals(acceleration, values[..., 3:6] * UNITS[self.rotation_unit], values[..., 6:], self.rate)
            self._check_units(signals)
        return signals

    def _seconds(self, stamps: pd.Series) -> np.ndarray:
        if len(wrong := stamps.index[stamps.isna() | (stamps.diff() < 0)]):
            raise ValueError(f"the time on line {wrong[0]} is missing, or earlier than the one before")
        times = (stamps.to_numpy() - stamps.iloc[0]) * UNITS[self.time_unit]
        steps = np.diff(np.unique(times))
        if len(times) > 1 and not (len(steps) and 1 / 50 < np.median(steps) * self.rate < 50):
            pace = np.median(steps) if len(steps) else 0
            raise ValueError(f"its rows are {pace:.3g} s apart, at a rate of {self.rate:g}. Check dataset.time_unit")
        if times[-1] * self.rate > MOST_STEPS:
            raise ValueError(f"its times span {times[-1]:,.0f} s, and the limit is {MOST_STEPS:,} steps at its rate")
        return times

    def _even(self, times: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each channel from its own rows, since loggers give each sensor's readings their own."""
        ticks = np.arange(int(times[-1] * self.rate + 1e-3) + 1) / self.rate
        even = np.full((len(ticks), values[0].size), np.nan)
        for channel, own in enumerate(values.reshape(len(values), -1).T):
            if (known := np.isfinite(own)).any():
                at, own = times[known], own[known]
                if (width := round(len(at) / len(ticks))) > 1:  # Averaged first, so that nothing aliases.
                    at, own = (uniform_filter1d(series, width, mode="nearest") for series in (at, own))
                edges = np.concatenate([[0], at, ticks[-1:]])
                gaps = np.flatnonzero(np.diff(edges) > max(self.longest_gap, 1.5 / self.rate))
                even[:, channel] = np.interp(ticks, at, own)
                for start, end in zip(edges[gaps], edges[gaps + 1], strict=True):
                    even[np.searchsorted(ticks, start, "right") : np.searchsorted(ticks, end), channel] = np.nan
        return even.reshape(len(ticks), *values.shape[1:])

    def _check_units(self, signals: Signals) -> None:
        if not (present := signals.is_present).any():
            raise ValueError("no row has every sensor's acceleration and rotation")
        usual = np.median(np.linalg.norm(signals.acceleration[present], axis=2)) / GRAVITY
        if not 0.2 < usual < 6:
            raise ValueError(
                f"read as {self.acceleration_unit}, its usual acceleration is {usual:.2g} g. "
                "Check dataset.acceleration_unit. The readings must include gravity"
            )
        if np.quantile(np.abs(signals.rotation[present]), 0.99) > FASTEST_TURN:
            raise ValueError(
                f"read as {self.rotation_unit}, it turns faster than any limb. Check dataset.rotation_unit"
            )


@dataclass(frozen=True, kw_only=True)
class ImuView(View):
    """Subclass it as a frozen dataclass, and give it `compute(signals)`. It is handed the dataset's reader."""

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
        return summary(signals.duration, signals.rotation.astype(np.float32))
