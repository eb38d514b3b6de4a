"""From the readings of a recording's files to its signals: on one clock, at one rate, in SI units."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.imu.clock import delay_between
from actionbench.datamodules.imu.formats import Readings
from actionbench.datamodules.imu.header import KINDS, UNITS
from actionbench.datamodules.imu.parts import MOST_START_DELAY
from actionbench.datamodules.imu.resampling import resampled
from actionbench.datamodules.imu.settings import UNIT_SETTINGS, SensorSettings
from actionbench.datamodules.imu.signals import Signals, runs
from actionbench.datamodules.imu.units import GRAVITY, plain

FASTEST_TURN = 100  # rad/s, beyond any wearable gyroscope's range.
USUAL_ACCELERATION = 0.2, 6  # In g, with gravity.
REPAIRS = ("rows put in the order of their times", "unfinished last lines left out")
UNIT_CHOICES = {"a": ("m/s2", "g"), "g": ("rad/s", "deg/s")}


def joined(files: Sequence[Readings], settings: SensorSettings) -> Signals:
    """The first file's rows set the start and the end."""
    _refuse_incomplete(files, settings)
    vectors: dict[str, np.ndarray] = {}
    late_steps, steps = [], None
    for file in files:
        times, values = _times(file, files[0], settings), file.values
        if len(late := times[times < np.maximum.accumulate(times)]):
            order = np.argsort(times, kind="stable")
            times, values = times[order], values[order]
        even, steps = resampled(times, values, settings, steps)
        late_steps.append((late * settings.rate).astype(int))
        places = [settings.sensors.index(sensor) for sensor in file.sensors]
        for kind in sorted(file.kinds if settings.has_gyroscope else file.kinds - {"g"}):
            if kind not in vectors:
                vectors[kind] = np.full((steps.count, len(settings.sensors), 3), np.nan)
            first = 3 * KINDS.index(kind)
            vectors[kind][:, places] = even[..., first : first + 3] * _scales(file, kind, settings)

    acceleration = _with_gravity(vectors["a"], vectors["v"]) if "v" in vectors else vectors["a"]
    rotation = vectors["g"] if settings.has_gyroscope else np.zeros_like(acceleration)
    magnetic = vectors["m"] if "m" in vectors else np.full_like(acceleration, np.nan)
    mended = np.concatenate(late_steps), np.full(sum(file.is_torn for file in files), len(acceleration) - 1)
    signals = Signals(acceleration, rotation, magnetic, settings.rate, repairs=dict(zip(REPAIRS, mended, strict=True)))
    if not signals.is_present.any():
        raise ValueError("no row has every sensor's acceleration and rotation")
    _check_values(signals, files, settings)
    return signals


def shared_steps(signals: Signals) -> range:
    """From when the last file of a recording starts until the first one stops. A longer wait is a gap."""
    stretches, count = runs(signals.is_present), len(signals.is_present)
    start, stop, most = stretches[0, 0], stretches[-1, 1], MOST_START_DELAY * signals.rate
    return range(start if start <= most else 0, stop if count - stop <= most else count)


def unit_of(file: Readings, sensor: int, channel: int, settings: SensorSettings) -> tuple[str, str]:
    """A column's unit, and who says so. Both are empty if nobody does."""
    kind = KINDS[channel // 3].replace("v", "a")
    choices = [
        (file.units.get((sensor, channel)), "the header"),
        (settings.unit_of(kind), f"dataset.{UNIT_SETTINGS[kind]}"),
        (file.conventions.units.get(kind), file.conventions.vendor),
    ]
    return next(((unit, source) for unit, source in choices if unit), ("", ""))


def lacks_gravity(files: Sequence[Readings], settings: SensorSettings) -> bool:
    """By its values too, since ROS calls acceleration with gravity linear."""
    lead = files[0]
    if not lead.may_lack_gravity or any("v" in file.kinds for file in files):
        return False
    acceleration = lead.values[:, 0, :3] * _scales(lead, "a", settings)[0]
    return bool(np.linalg.norm(np.nanmean(acceleration, axis=0)) < GRAVITY / 2)


def _refuse_incomplete(files: Sequence[Readings], settings: SensorSettings) -> None:
    for sensor in settings.sensors:
        kinds = {kind for file in files if sensor in file.sensors for kind in file.kinds}
        of_sensor = f" for {sensor}" if len(settings.sensors) > 1 else ""
        if "a" not in kinds:
            fault = f"it has no columns ax, ay and az{of_sensor}" if of_sensor else "it is not an accelerometer's file"
            raise ValueError(f"{fault}, and no file with those readings is named for the same take")
        if settings.has_gyroscope and "g" not in kinds:
            raise ValueError(
                f"it has no columns gx, gy and gz{of_sensor}, and nor has a file of the same take. "
                "To train on acceleration alone, pass dataset.rotation_unit=none"
            )


def _times(file: Readings, lead: Readings, settings: SensorSettings) -> np.ndarray:
    """Each row's seconds since the lead's earliest."""
    if settings.needs_clock and not file.tells_rate:
        raise _error(file.path, "it has no clock and states no rate. Pass its rate in Hz, as in dataset.rate=50")
    times = file.times(settings.rate)
    if file is lead or settings.align == "start":
        return times
    end = lead.times(settings.rate).max()
    advice = "If they began together, pass dataset.align=start"
    if not (file.clock and lead.clock):
        if abs(times.max() - end) > 2 / settings.rate:
            raise ValueError(f"it shares no clock with {file.path}, and they differ in length. {advice}")
        return times
    delay = delay_between(lead.clock, file.clock)
    if file.kinds != {"m"} and min(end, delay + times.max()) - max(0, delay) < end / 2:
        raise ValueError(
            f"it lasts {end:.2f} s, and by their clocks {file.path} covers less than half of that: from "
            f"{delay:.2f} to {delay + times.max():.2f} s. {advice}"
        )
    return times + delay


def _scales(file: Readings, kind: str, settings: SensorSettings) -> np.ndarray:
    """(sensors, 3). Only the magnetic field's direction is used."""
    scales = np.ones((len(file.sensors), 3))
    for sensor, axis in np.ndindex(scales.shape) if kind != "m" else ():
        unit = unit_of(file, sensor, 3 * KINDS.index(kind) + axis, settings)[0]
        if not unit and kind == "v":
            unit = unit_of(file, sensor, axis, settings)[0]
        if not unit:
            raise _error(file.path, f"its header states no unit. {unit_advice(kind.replace('v', 'a'))}")
        scales[sensor, axis] = UNITS[kind][plain(unit)]
    return scales


def unit_advice(kind: str) -> str:
    return "Pass " + " or ".join(f"dataset.{UNIT_SETTINGS[kind]}={unit}" for unit in UNIT_CHOICES[kind])


def _with_gravity(acceleration: np.ndarray, gravity: np.ndarray) -> np.ndarray:
    """Phones split the two, and name the rest just acceleration. On average that has no share along gravity."""
    along, whole = (np.nansum(acceleration * gravity, (0, 2)), np.nansum(gravity**2 + 0 * acceleration, (0, 2)))
    return np.where((along < whole / 2)[:, None], acceleration + gravity, acceleration)


def _check_values(signals: Signals, files: Sequence[Readings], settings: SensorSettings) -> None:
    def refusal(kind: str, finding: str, fitting: str) -> Exception:
        file = next(file for file in files if kind in file.kinds)
        unit, source = unit_of(file, 0, 3 * KINDS.index(kind), settings)
        if source == "the header":
            return _error(file.path, f"read as its header says, {finding}. Check the header's units")
        advice = f"If it is in {fitting}, pass" if fitting != unit else "Check"
        setting = f"dataset.{UNIT_SETTINGS[kind]}" + f"={fitting}" * (fitting != unit)
        return _error(file.path, f"read as {unit}, {finding}. {advice} {setting}")

    is_linear = lacks_gravity(files, settings) if files[0].path else settings.lacks_gravity  # Arrays have no names.
    if bool(is_linear) != bool(settings.lacks_gravity):
        ours, theirs = ("lacks", "has") if is_linear else ("has", "lacks")
        raise ValueError(f"its acceleration {ours} gravity, and that of the dataset {theirs} it")
    usual = np.median(np.linalg.norm(signals.acceleration[signals.is_present], axis=2)) / GRAVITY
    least, most = USUAL_ACCELERATION
    if usual >= most or (usual <= least and not is_linear):
        finding = f"its usual acceleration is {usual:.2g} g" + ", and it must include gravity" * int(usual <= least)
        raise refusal("a", finding, "m/s2" if usual >= most else "g")
    if np.quantile(np.abs(signals.rotation[signals.is_present]), 0.99) > FASTEST_TURN:
        raise refusal("g", "it turns faster than any limb", "deg/s")


def _error(path: Path | None, cause: str) -> Exception:
    return InputError(f"{path}: {cause}") if path else ValueError(cause)
