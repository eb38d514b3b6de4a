"""Tell from a table's header which column holds which reading, in the spellings of phones and loggers."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.tables import HEADER_WITHIN_LINES, SEPARATORS, no_header
from actionbench.datamodules.imu import units
from actionbench.datamodules.imu.file_names import WITHOUT_GRAVITY, parse_name, words_of
from actionbench.datamodules.imu.units import plain
from actionbench.datamodules.imu.vendors import Conventions, conventions

KINDS = "agmv"  # Acceleration, rotation, the magnetic field, and gravity where that has columns of its own.
CHANNELS = [kind + axis for kind, axis in product(KINDS, "xyz")]
UNITS = {"a": units.ACCELERATION, "g": units.ROTATION, "m": units.MAGNETIC, "v": units.ACCELERATION}
LETTERS = {"a": "a", "g": "g|w", "m": "m", "v": "grav"}
WORDS = {
    "a": "acc|accl|accel|acceleration|accelerometer|(?:linear|lin|user|free)(?=acc)",
    "g": "gyr|gyro|gyros|gyroscope|rotation|angularvelocity|angularrate|angvel|omega",
    "m": "mag|magn|magnet|magnetic|magnetometer",
    "v": "gravity",
}
FILLER = "(?:axis|raw|cal|calibrated|imu|motion|total|field|rate|value)"
BRACKETS = re.compile(r"(?P<name>.*?)\s*[(\[\uff08](?P<unit>.*)[)\]\uff09]")
OTHER_SENSORS = re.compile(r"gyr|magn|gravity|orientation|rotation", re.IGNORECASE)
LINEAR = re.compile(WITHOUT_GRAVITY)
READING_UNITS = {*units.ACCELERATION, *units.ROTATION} - {"deg", "rad"}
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
    unit_cells: list[str]
    channels: dict[int, Channel]  # By position.
    conventions: Conventions
    has_rows: bool
    may_lack_gravity: bool  # By what its acceleration is called.

    @property
    def kinds(self) -> set[str]:
        return {channel.name[0] for channel in self.channels.values()}

    def units(self, kind: str) -> list[str]:
        return [channel.unit for channel in self.channels.values() if channel.name[0] == kind]


def find_header(path: Path, lines: Sequence[str], sensors: Sequence[str]) -> Header:
    """The first line that names each sensor's acceleration, or else the first that names another kind of reading."""
    headers = []
    for header in _headers(path, lines, tuple(sensors)):
        if "a" in header.kinds:
            return header
        headers.append(header)
    if headers:
        return headers[0]
    raise no_header(path, lines, [f"{sensor}_{name}" for sensor, name in product(sensors, CHANNELS[:6])])


def _headers(path: Path, lines: Sequence[str], sensors: tuple[str, ...]) -> Iterator[Header]:
    """A line that names any acceleration or rotation must name all of it."""
    named_kind = parse_name(path.stem).kind or _folder_kind(path)
    bare_kind = named_kind if named_kind in UNITS else "a"
    for (number, line), separator in product(enumerate(lines[:HEADER_WITHIN_LINES]), SEPARATORS + " "):
        if separator not in line or (line.isascii() and "x" not in line.casefold()):
            continue
        cells = _cells(line, separator)
        below = _cells("".join(lines[number + 1 : number + 2]), separator)
        has_units = len(below) == len(cells) and any(plain(cell) in READING_UNITS for cell in below)
        has_units &= not any(re.fullmatch(r"[-+]?\d+[.,]\d+", cell.strip()) for cell in below)  # Then `g` is a name.
        units_below = zip(cells, below, strict=True) if has_units else []
        headings = [cell if f"({unit})" in cell else f"{cell} ({unit})" for cell, unit in units_below] or cells
        named = {place: c for place, heading in enumerate(headings) if (c := _channel(heading, sensors, bare_kind))}
        found = {(channel.sensor, channel.name) for channel in named.values()}
        kinds = {name[0] for _, name in found}
        needed = [name for name in CHANNELS if name[0] in (kinds & {"a", "g"} or kinds)]
        if not found or not found >= set(product(range(len(sensors)), needed)):
            continue
        channels = _plainest(path, headings, named)
        is_bare = any(headings[place].casefold() == "x" for place in channels)
        if is_bare and named_kind not in UNITS and OTHER_SENSORS.search(path.stem):
            raise InputError(f"{path}: by its name, its x, y and z are not an accelerometer's. Name its columns.")
        known = conventions(path.stem, lines[:number], cells)
        called = [path.stem, *(headings[place] for place, c in channels.items() if c.name[0] == "a")]
        is_linear = "a" in kinds and (known.may_lack_gravity or any(LINEAR.search(words_of(name)) for name in called))
        count = number + 1 + has_units
        has_rows = any(line.strip() for line in lines[count:])
        yield Header(count, separator, headings, cells, below * has_units, channels, known, has_rows, is_linear)


def _folder_kind(path: Path) -> str:
    """Of a folder that is named for nothing else."""
    name = parse_name(path.parent.name)
    return name.kind if name.kind in ("g", "m") and not name.take else ""


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _plainest(path: Path, headings: list[str], named: dict[int, Channel]) -> dict[int, Channel]:
    chosen: dict[tuple[int, str], int] = {}
    for place, channel in sorted(named.items(), key=lambda item: item[1].vagueness):
        first = chosen.setdefault((channel.sensor, channel.name), place)
        if first != place and channel.name[0] != "v" and named[first].vagueness == channel.vagueness:
            raise InputError(f"{path}: the columns {headings[first]!r} and {headings[place]!r} name the same reading.")
    channels = {place: named[place] for place in sorted(chosen.values())}
    for place, channel in channels.items():
        if channel.unit and channel.unit not in UNITS[channel.name[0]]:
            raise InputError(f"{path}: the unit of {headings[place]!r} is none of m/s2, g, mg, rad/s, deg/s and mdps.")
    return channels


@lru_cache(4096)
def _channel(heading: str, sensors: tuple[str, ...], bare_kind: str) -> Channel | None:
    if len(heading) > LONGEST_HEADING:
        return None
    parts = BRACKETS.fullmatch(heading)
    name, unit = map(plain, parts.groups() if parts else (heading, ""))
    for (number, sensor), kind in product(enumerate(map(plain, sensors)), KINDS):
        rests = {name.removeprefix(sensor), name.removesuffix(sensor)} - {name}
        for rest in [*sorted(rests), *[name] * (len(sensors) == 1)]:
            if (match := _spelling(kind).fullmatch(rest)) and (kind != "v" or not unit or unit in UNITS[kind]):
                stated = "" if kind == "m" else unit or match["unit"] or ""
                vagueness = len(re.findall(f"{FILLER}|rotation|^w", rest)) + bool(stated)
                vagueness += 2 * LONGEST_HEADING * bool(LINEAR.search(rest))
                return Channel(number, kind + (match["axis"] or match["leading"]), stated, vagueness)
    # An axis alone is of the kind that the file is named for, unless its unit says otherwise.
    if len(sensors) == 1 and (match := re.fullmatch("([xyz])(?:axis)?", name)):
        for kind in bare_kind + "ag":
            if not unit or unit in UNITS[kind]:
                return Channel(0, kind + match[1], "" if kind == "m" else unit, LONGEST_HEADING)
    return None


@lru_cache
def _spelling(kind: str) -> re.Pattern[str]:
    words = f"(?:(?:{WORDS[kind]}){FILLER}*)+"
    name = f"(?:{LETTERS[kind]}|{words})(?P<axis>[xyz])|(?P<leading>[xyz]){FILLER}*{words}"
    return re.compile(f"{FILLER}*(?:{name}){FILLER}*(?P<unit>{'|'.join(UNITS[kind])})?")
