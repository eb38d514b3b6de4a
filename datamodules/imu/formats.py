"""Each kind of sensor file, as the readings that it holds."""

import codecs
import io
import re
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from actionbench.datamodules.errors import InputError, readable, suggest
from actionbench.datamodules.files.digests import state_of
from actionbench.datamodules.files.matlab import read_variable
from actionbench.datamodules.files.numeric_tables import LongTable, has_decimal_commas, read_head
from actionbench.datamodules.files.tables import HEADER_WITHIN_LINES
from actionbench.datamodules.imu.clock import Clock, find_clock
from actionbench.datamodules.imu.header import CHANNELS, Header, find_header
from actionbench.datamodules.imu.settings import SensorSettings
from actionbench.datamodules.imu.units import plain
from actionbench.datamodules.imu.vendors import Conventions

TABLES = (".csv", ".tsv")
TEXTS = (".txt", ".dat", ".log")  # These may be prose too.
DOCUMENTS = re.compile(r"read_?me|licen[cs]e|changelog", re.IGNORECASE)
DSADS_SENSORS = ("torso", "right_arm", "left_arm", "right_leg", "left_leg")
DEVICE_COLUMN = re.compile(r"(sensor|device|imu|node)(id|name|number)?")
NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
MOST_BYTES = 4 * 10**9
TAIL_BYTES = 4096
WIDTH = 9  # Channels of a sensor, without those of gravity.


@dataclass(frozen=True)
class Readings:
    """A file's rows, in the order and the units in which it has them."""

    values: np.ndarray  # (rows, sensors, channels), and NaN where it has none.
    sensors: Sequence[str]
    path: Path | None = None
    clock: Clock | None = None
    header: Header | None = None
    is_torn: bool = False  # An unfinished last line was left out.

    @property
    def kinds(self) -> set[str]:
        return self.header.kinds if self.header else {"a", "g", "m"}

    @property
    def units(self) -> Mapping[tuple[int, int], str]:
        """The stated ones, by sensor and channel."""
        channels = self.header.channels.values() if self.header else []
        return {(channel.sensor, CHANNELS.index(channel.name)): channel.unit for channel in channels}

    @property
    def conventions(self) -> Conventions:
        return self.header.conventions if self.header else Conventions()

    @property
    def may_lack_gravity(self) -> bool:
        return bool(self.header and self.header.may_lack_gravity)

    @property
    def tells_rate(self) -> bool:
        return bool(self.conventions.rate or (self.clock and not self.clock.is_counter))

    def times(self, rate: float) -> np.ndarray:
        """Each row's seconds since the earliest. `rate` counts if the file tells none."""
        return self.clock.seconds if self.clock else np.arange(len(self.values)) / (self.conventions.rate or rate)


def read_file(path: Path, sensors: Sequence[str], settings: SensorSettings, head_bytes: int = 0) -> Readings:
    """With `head_bytes`, only the rows of a table that begin within those."""
    with readable(path):
        if (size := path.stat().st_size) > MOST_BYTES:
            raise ValueError(f"it has {size:,} bytes, and the limit is {MOST_BYTES:,}. Split it")
        if path.suffix.lower() == ".mat":
            return Readings(_read_mat(path, sensors), sensors, path)
        with path.open("rb") as file:
            content = file.read(head_bytes or -1) + file.readline(TAIL_BYTES)
            content += file.read(len(content) % 2 if b"\0" in content[:4] else 0)
        if path.suffix.lower() == ".txt" and _is_dsads(content):
            return Readings(_read_dsads(content, sensors), sensors, path)
        return _read_table(path, content, sensors, settings)


def is_recording(path: Path, sensors: Sequence[str]) -> bool:
    """False only for prose. A file that cannot be told is a recording, so that reading it names the cause."""
    if path.suffix.lower() not in TEXTS:
        return True
    if DOCUMENTS.search(path.stem):
        return False
    try:
        lines = [line for line in _first_lines(path) if line.strip()][: 2 * HEADER_WITHIN_LINES]
    except OSError, InputError:
        return True
    rows = sum(map(_is_row, lines))
    return 2 * rows >= len(lines) or (rows > 0 and read_header(path, sensors) is not None)


def read_header(path: Path, sensors: Sequence[str]) -> Header | None:
    """None for a file that is no table of these sensors."""
    return _read_header(path, tuple(sensors), state_of(path))


@lru_cache(4096)
def _read_header(path: Path, sensors: tuple[str, ...], _state: Hashable) -> Header | None:
    try:
        return find_header(path, _first_lines(path), sensors)
    except OSError, InputError:
        return None


def _first_lines(path: Path) -> list[str]:
    with path.open("rb") as file:
        return read_head(path, file)[0]


def _is_row(line: str) -> bool:
    cells = re.split(r"[\s,;|]+", line[:TAIL_BYTES].strip())
    return sum(bool(re.fullmatch(NUMBER, cell.strip('"'))) for cell in cells) >= max(3, len(cells) / 2)


def _read_table(path: Path, content: bytes, sensors: Sequence[str], settings: SensorSettings) -> Readings:
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in content[:2]
    written = content if is_wide else content.rstrip(b"\xff\0")  # Erased flash follows a write that was cut off.
    if not is_wide and b"\n" not in written:
        written = written.replace(b"\r", b"\n")  # Else pandas miscounts the blank lines above the header.
    lines, encoding = read_head(path, io.BytesIO(written))
    header = find_header(path, lines, sensors)
    if is_torn := not is_wide and _is_torn(written, header.separator, len(written) < len(content)):
        written = written[: written.rfind(b"\n") + 1]
    has_commas = has_decimal_commas(lines, header.line_count - 1, header.separator)
    layout = header.separator, header.line_count, len(header.cells), has_commas, header.unit_cells
    table = LongTable(path, encoding, *layout)
    width = len(CHANNELS) if "v" in header.kinds else WIDTH

    blocks, others = [], []
    for rows in table.chunks(io.BytesIO(written), {place: header.cells[place] for place in header.channels}):
        blocks.append(block := np.full((len(rows), len(sensors), width), np.nan))
        for place, channel in header.channels.items():
            name = f"{sensors[channel.sensor]}_{channel.name}"
            block[:, channel.sensor, CHANNELS.index(channel.name)] = table.numbers(name, rows[place])
        others.append(rows.drop(columns=[*header.channels, table.width]))
    if not sum(map(len, blocks)):
        raise ValueError("no rows follow the header")
    values = np.concatenate(blocks)
    columns = [(header.headings[place], _joined(table, [rows[place] for rows in others])) for place in others[0]]
    _refuse_mixed_devices(columns, np.isfinite(values[:, 0, 0]))
    return Readings(values, sensors, path, find_clock(table, columns, settings, header.conventions), header, is_torn)


def _is_torn(content: bytes, separator: str, is_cut_off: bool) -> bool:
    """Whether the last line has no line end, and holds less than the lines above it."""
    *above, last = (line.strip(b"\r ").split(separator.encode()) for line in content[-TAIL_BYTES:].split(b"\n"))
    if last == [b""] or len(above) < 2 or content.endswith(b"\r"):
        return False
    ends = {cells[-1] for cells in above[1:]}
    is_cut_number = re.fullmatch(rb"[-+]?|[-+]?[\d.,]+[eE][-+]?", last[-1]) is not None and last[-1] not in ends
    return is_cut_off or is_cut_number or len(last) < min(map(len, above[1:]))


def _joined(table: LongTable, chunks: list[pd.Series]) -> pd.Series:
    """A column as numbers if it holds nothing else, which a repeated header keeps pandas from seeing."""
    cells = pd.concat(chunks)
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    if re.fullmatch(NUMBER, str(cells.iloc[0]).strip().replace(",", ".")):
        with suppress(InputError):
            return table.numbers("", cells.astype("string"))
    return cells


def _refuse_mixed_devices(columns: Sequence[tuple[str, pd.Series]], has_acceleration: np.ndarray) -> None:
    for heading, cells in columns:
        if DEVICE_COLUMN.fullmatch(plain(heading)) and cells[has_acceleration].nunique() > 1:
            raise ValueError(f"by its column {heading!r} it mixes several sensors. Give each its columns, as in arm_ax")


def _is_dsads(content: bytes) -> bool:
    """45 numbers a line, with no header."""
    cells = content[:TAIL_BYTES].decode("latin-1").lstrip().partition("\n")[0].split(",")
    return len(cells) == len(DSADS_SENSORS) * WIDTH and bool(re.fullmatch(NUMBER, cells[0]))


def _read_dsads(content: bytes, sensors: Sequence[str]) -> np.ndarray:
    if unknown := [name for name in sensors if name not in DSADS_SENSORS]:
        raise ValueError(f"it is laid out as DSADS, which has no {unknown[0]}. {suggest(unknown[0], DSADS_SENSORS)}")
    values = np.loadtxt(content.splitlines(), delimiter=",", ndmin=2)
    return values.reshape(len(values), len(DSADS_SENSORS), -1)[:, [*map(DSADS_SENSORS.index, sensors)]]


def _read_mat(path: Path, sensors: Sequence[str]) -> np.ndarray:
    """As in UTD-MHAD."""
    values = read_variable(path, "d_iner")
    if values.shape[1:] != (6,) or not len(values) or len(sensors) > 1:
        raise ValueError("it holds no d_iner of (rows, 6), or the dataset names more than its one sensor")
    return np.pad(values[:, None].astype(float), [(0, 0), (0, 0), (0, 3)], constant_values=np.nan)
