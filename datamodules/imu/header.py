"""Tell from a table's header which column holds which reading, in the spellings of phones and loggers."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.tables import HEADER_WITHIN_LINES, SEPARATORS, no_header
from actionbench.datamodules.imu import units
from actionbench.datamodules.imu.units import plain

CHANNELS = [kind + axis for kind, axis in product("agm", "xyz")]
UNITS = {"a": units.ACCELERATION, "g": units.ROTATION, "m": units.MAGNETIC}
LETTERS = {"a": "a", "g": "g|w", "m": "m"}
WORDS = {
    "a": "acc|accl|accel|acceleration|accelerometer",
    "g": "gyr|gyro|gyros|gyroscope|rotation|angularvelocity|angularrate|angvel|omega",
    "m": "mag|magn|magnet|magnetic|magnetometer",
}
FILLER = "(?:axis|raw|cal|calibrated|imu|motion|total|field|rate|value)"
BRACKETS = re.compile(r"(?P<name>.*?)\s*[(\[](?P<unit>.*)[)\]]")
OTHER_SENSORS = re.compile(r"gyr|magn|gravity|orientation|rotation", re.IGNORECASE)
LONGEST_HEADING = 100


@dataclass(frozen=True)
class Channel:
    """What a heading says that its column holds."""

    sensor: int
    name: str  # ax to mz
    unit: str  # Empty if none is stated.
    vagueness: int  # Of two columns for one channel, the plainer is read.


@dataclass(frozen=True)
class Header:
    line_count: int  # Of all that is above the first row.
    separator: str
    headings: list[str]  # With their units, where those have a line of their own.
    cells: list[str]  # As written.
    channels: dict[int, Channel]  # By position.

    @property
    def has_rotation(self) -> bool:
        return any(channel.name.startswith("g") for channel in self.channels.values())


def find_header(path: Path, lines: Sequence[str], sensors: Sequence[str]) -> Header:
    """The first line that names each sensor's acceleration. If it names any rotation, it must name all."""
    for (number, line), separator in product(enumerate(lines[:HEADER_WITHIN_LINES]), SEPARATORS + " "):
        cells = _cells(line, separator)
        below = _cells("".join(lines[number + 1 : number + 2]), separator)
        has_units = len(below) == len(cells) and any(plain(cell) in units.ACCELERATION for cell in below)
        headings = [f"{cell} ({unit})" for cell, unit in zip(cells, below, strict=True)] if has_units else cells
        named = {place: c for place, heading in enumerate(headings) if (c := _channel(heading, tuple(sensors)))}
        found = {(channel.sensor, channel.name) for channel in named.values()}
        needed = CHANNELS[: 6 if any(name.startswith("g") for _, name in found) else 3]
        if found >= set(product(range(len(sensors)), needed)):
            channels = _plainest(path, headings, named)
            if OTHER_SENSORS.search(path.stem) and any(headings[place].casefold() == "x" for place in channels):
                raise InputError(f"{path}: by its name, its x, y and z are not an accelerometer's. Name its columns.")
            return Header(number + 1 + has_units, separator, headings, cells, channels)
    raise no_header(path, lines, [f"{sensor}_{name}" for sensor, name in product(sensors, CHANNELS[:6])])


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _plainest(path: Path, headings: list[str], named: dict[int, Channel]) -> dict[int, Channel]:
    chosen: dict[tuple[int, str], int] = {}
    for place, channel in sorted(named.items(), key=lambda item: item[1].vagueness):
        first = chosen.setdefault((channel.sensor, channel.name), place)
        if first != place and named[first].vagueness == channel.vagueness:
            raise InputError(f"{path}: the columns {headings[first]!r} and {headings[place]!r} name the same reading.")
    channels = {place: named[place] for place in sorted(chosen.values())}
    for place, channel in channels.items():
        if channel.unit and channel.unit not in UNITS[channel.name[0]]:
            raise InputError(f"{path}: the unit of {headings[place]!r} is none of m/s2, g, mg, rad/s, deg/s and mdps.")
    return channels


@lru_cache(4096)
def _channel(heading: str, sensors: tuple[str, ...]) -> Channel | None:
    if len(heading) > LONGEST_HEADING:
        return None
    name, unit = map(plain, parts.groups() if (parts := BRACKETS.fullmatch(heading)) else (heading, ""))
    for (number, sensor), kind in product(enumerate(map(plain, sensors)), "agm"):
        rests = {name.removeprefix(sensor), name.removesuffix(sensor)} - {name}
        for rest in [*sorted(rests), *[name] * (len(sensors) == 1)]:
            if match := _spelling(kind).fullmatch(rest):
                stated = "" if kind == "m" else unit or match["unit"] or ""
                vagueness = len(re.findall(f"{FILLER}|rotation|^w", rest)) + bool(stated)
                return Channel(number, kind + (match["axis"] or match["leading"]), stated, vagueness)
    # An axis alone is the accelerometer's, unless its unit says otherwise.
    if len(sensors) == 1 and (match := re.fullmatch("([xyz])(?:axis)?", name)):
        for kind in "ag":
            if not unit or unit in UNITS[kind]:
                return Channel(0, kind + match[1], unit, LONGEST_HEADING)
    return None


@lru_cache
def _spelling(kind: str) -> re.Pattern[str]:
    words = f"(?:(?:{WORDS[kind]}){FILLER}*)+"
    name = f"(?:{LETTERS[kind]}|{words})(?P<axis>[xyz])|(?P<leading>[xyz]){FILLER}*{words}"
    return re.compile(f"{FILLER}*(?:{name}){FILLER}*(?P<unit>{'|'.join(UNITS[kind])})?")
