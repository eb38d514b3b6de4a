"""What a dataset's files say that the user need not: their rate, their units, and what they all lack."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median_low

import numpy as np

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.imu.clock import clock_units
from actionbench.datamodules.imu.file_names import parse_name
from actionbench.datamodules.imu.formats import TABLES, Readings, read_file, read_header
from actionbench.datamodules.imu.header import UNITS, Header
from actionbench.datamodules.imu.joining import lacks_gravity, unit_advice
from actionbench.datamodules.imu.parts import recording_of
from actionbench.datamodules.imu.resampling import spread
from actionbench.datamodules.imu.settings import UNIT_SETTINGS, SensorSettings
from actionbench.datamodules.imu.units import TIME, plain, spelt

SURVEYED = 25  # Recordings. Each of the others is still held to what these settle, when it is read.
HEAD_BYTES = 2**18


def suited[Settings: SensorSettings](settings: Settings, paths: Sequence[Path]) -> Settings:
    if settings.has_gyroscope and _lack_rotation(settings, paths):
        settings = replace(settings, rotation_unit="none")
    if settings.needs_clock:
        rates = [max(_rate(file, settings) for file in files) for files in _heads(settings, paths)]
        settings = replace(settings, rate=median_low([rate for rate in rates if rate] or [settings.rate]))
    if any(header and header.may_lack_gravity for _, header in _headers(settings, _surveyed(paths))):
        with suppress(InputError):  # A unit is missing, which reading reports.
            lacking = [lacks_gravity(files, settings) for files in _heads(settings, paths)]
            settings = replace(settings, lacks_gravity=2 * sum(lacking) > len(lacking) or None)
    return settings


def refuse_wrong_settings(settings: SensorSettings, paths: Sequence[Path]) -> None:
    """Name at once what no file tells, and each unit that the files contradict."""
    headers = [(path, header) for path, header in _headers(settings, _surveyed(paths)) if header]
    faults = []
    if settings.needs_clock and (heads := [*_heads(settings, paths)]) and not any(f[0].tells_rate for f in heads):
        faults.append("The files have no clock and state no rate. Pass their rate in Hz, as in dataset.rate=50.")
    for kind, name in {"a": "acceleration", "g": "rotation"}.items():
        holding = [header for _, header in headers if kind in header.kinds]
        is_told = any(kind in header.conventions.units or any(header.units(kind)) for header in holding)
        if holding and not is_told and not settings.unit_of(kind):
            faults.append(f"The files state no unit of {name}. {unit_advice(kind)}.")
    for kind, setting in {**UNIT_SETTINGS, "t": "time_unit"}.items():
        given, scales = getattr(settings, setting), TIME if kind == "t" else UNITS[kind]
        if given in (None, "none", SensorSettings.time_unit):
            continue
        stated = ((path, unit) for path, header in headers for unit in _units(header, kind) if unit)
        other = next(((path, unit) for path, unit in stated if scales[unit] != scales[plain(given)]), None)
        # Among files that state their units, the setting is for those that do not.
        if other and all(all(_units(header, kind)) for _, header in _headers(settings, paths) if header):
            faults.append(
                f"dataset.{setting}={given} contradicts {other[0]}, whose header says {spelt(other[1])}. "
                f"Leave dataset.{setting} out, since every file states its unit."
            )
    if faults:
        raise InputError("\n".join(faults))


def _units(header: Header, kind: str) -> list[str]:
    return clock_units(header.headings, header.conventions) if kind == "t" else header.units(kind)


def _lack_rotation(settings: SensorSettings, paths: Sequence[Path]) -> bool:
    """A damaged table says no more than its name, and the formats without a header all have rotation."""
    is_any_read = False
    for path, header in _headers(settings, paths):
        is_named_so = parse_name(path.stem).kind == "g" or path.suffix.lower() not in TABLES
        if "g" in header.kinds if header else is_named_so:
            return False
        is_any_read |= bool(header)
    return is_any_read


def _surveyed(paths: Sequence[Path]) -> list[Path]:
    return sorted(paths)[:: -(-len(paths) // SURVEYED) or 1]


def _headers(settings: SensorSettings, paths: Sequence[Path]) -> Iterator[tuple[Path, Header | None]]:
    for path in paths:
        for part in recording_of(path, settings.sensors, settings.has_gyroscope).parts:
            yield part.path, read_header(part.path, part.sensors)


def _heads(settings: SensorSettings, paths: Sequence[Path]) -> Iterator[list[Readings]]:
    """The first rows of each file of some recordings. Broken ones are named when they are read."""
    for path in _surveyed(paths):
        parts = recording_of(path, settings.sensors, settings.has_gyroscope).parts
        with suppress(InputError):
            yield [read_file(part.path, part.sensors, settings, HEAD_BYTES) for part in parts]


def _rate(file: Readings, settings: SensorSettings) -> float:
    """Rounded, so that jitter does not show. It is 0 where the file does not tell."""
    if not file.tells_rate or not file.kinds & {"a", "g"}:
        return 0
    has_reading = np.isfinite(file.values[:, 0, 0 if "a" in file.kinds else 3])
    steps = np.diff(spread(np.sort(file.times(settings.rate)[has_reading])))
    if not steps.any():
        return 0
    usual = np.median(steps)
    overall = steps[steps <= max(settings.longest_gap, 1.5 * usual)].mean()
    regular = steps[steps <= 1.5 * usual].mean()  # Lost rows lengthen the others, but so do the pauses between bursts.
    rate = 1 / float(regular if regular > 0.75 * overall else overall)
    return min(round(rate, 0 if rate > 20 else 1), 1e4)
