"""Find the files that make one recording: one for each kind of reading, or for each body-worn sensor."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from actionbench.datamodules.files.digests import state_of
from actionbench.datamodules.files.finding import is_visible
from actionbench.datamodules.imu.file_names import LAST_RESORT, Name, parse_name
from actionbench.datamodules.imu.formats import TABLES, TEXTS, read_header
from actionbench.datamodules.imu.header import KINDS

MOST_START_DELAY = 10  # Seconds between the starts of two sensors in one take.
PHYPHOX_NOTES = {("meta", "device.csv"), ("meta", "time.csv")}


@dataclass(frozen=True)
class Part:
    path: Path
    sensors: tuple[str, ...]  # Those whose readings it holds.


@dataclass(frozen=True)
class Recording:
    parts: tuple[Part, ...]  # The first has the first sensor's acceleration, and names the recording.
    unread: tuple[Path, ...] = ()  # What was saved with it, such as a barometer's file.

    @property
    def paths(self) -> list[Path]:
        return [part.path for part in self.parts]


def recordings_among(paths: Iterable[Path], sensors: tuple[str, ...]) -> list[Recording]:
    """Each recording once."""
    recordings: list[Recording] = []
    seen: set[Path] = set()
    for path in paths:
        if path not in seen and path.parts[-2:] not in PHYPHOX_NOTES:
            recordings.append(recording := _joined(path, sensors) or Recording((Part(path, sensors),)))
            seen.update(recording.paths, recording.unread)
    return recordings


def recording_of(path: Path, sensors: tuple[str, ...], has_gyroscope: bool = True) -> Recording:
    """A second choice for the acceleration, such as a watch's beside a phone's, is read by itself when asked for."""
    recording, name = _joined(path, sensors), parse_name(path.stem, sensors)
    if not recording or (path in recording.unread and (name.kind, name.rank) == ("a", LAST_RESORT)):
        return Recording((Part(path, sensors),))
    lead, *others = recording.parts
    needed = [
        part for part in others if has_gyroscope or _kinds(part, parse_name(part.path.stem, sensors)) & {"a", "v"}
    ]
    return replace(recording, parts=(lead, *needed))


def _joined(path: Path, sensors: tuple[str, ...]) -> Recording | None:
    """None where two files hold the same readings and neither is preferred, since then they are two recordings."""
    names = dict(_alike(path, sensors))
    if path not in names or (len(names) == 1 and not names[path].sensor):
        return None
    holders: dict[tuple[str, str], Part] = {}
    unread = []
    for file, name in sorted(names.items(), key=lambda item: (item[1].rank, item[1].kind != "a", item[0])):
        part = Part(file, (name.sensor,) if name.sensor and not read_header(file, sensors) else sensors)
        roles = {(sensor, kind) for sensor in part.sensors for kind in _kinds(part, name)}
        rivals = [names[holders[role].path] for role in roles & holders.keys() if role[1] in "ag"]
        if any(rival.rank == name.rank for rival in rivals):
            return None
        if not rivals and roles - holders.keys():
            holders = dict.fromkeys(roles, part) | holders
        elif name.kind and not (rivals and name.kind == "other" and name.take):  # `light_jog.csv` is another take.
            unread.append(file)
    roles_in_order = sorted(holders, key=lambda role: (KINDS.index(role[1]), sensors.index(role[0])))
    parts = tuple(dict.fromkeys(holders[role] for role in roles_in_order))
    if not any(kind == "a" for _, kind in holders):
        return None
    unread = unread if names[parts[0].path].kind else []  # Loggers that save several files name each for its kind.
    return Recording(parts, tuple(unread)) if path in (*unread, *(part.path for part in parts)) else None


def _kinds(part: Part, name: Name) -> set[str]:
    """A damaged file counts as what its name says, so that reading it names the damage."""
    kind = name.kind or "a" * bool(name.sensor)
    header = read_header(part.path, part.sensors)
    return header.kinds if header and header.has_rows else {kind} & {"a", "g"}


def _alike(path: Path, sensors: tuple[str, ...]) -> Iterator[tuple[Path, Name]]:
    """The files named for the same take, in its folder or in folders that are named for sensors or kinds."""
    if path.suffix.lower() not in (*TABLES, *TEXTS):
        return
    name, above = parse_name(path.stem, sensors), parse_name(path.parent.name, sensors)
    is_split = (above.sensor and not name.sensor) or (above.kind and not above.take and not name.kind)
    folders = list(_entries(path.parent.parent, above, "", sensors)) if is_split else [(path.parent, Name(""))]
    for folder, outer in folders:
        if not is_split or outer.sensor or outer.kind:
            for file, inner in _entries(folder, name, path.suffix.lower(), sensors):
                yield file, replace(inner, sensor=inner.sensor or outer.sensor, kind=inner.kind or outer.kind)


def _entries(folder: Path, name: Name, suffix: str, sensors: tuple[str, ...]) -> Iterator[tuple[Path, Name]]:
    """Of each sensor, those that were started nearest in time."""
    listing = _listing(folder, sensors, state_of(folder))
    delays = sorted(range(-MOST_START_DELAY, MOST_START_DELAY + 1), key=abs) if name.second else [0]
    nearest: dict[str, int] = {}
    for delay in delays:
        for entry, found in listing.get((name.take, name.second + delay, suffix), []):
            if nearest.setdefault(found.sensor, delay) == delay:
                yield entry, found


@lru_cache(64)
def _listing(
    folder: Path, sensors: tuple[str, ...], _state: Hashable
) -> dict[tuple[str, int, str], list[tuple[Path, Name]]]:
    """Tables by their take, start and suffix, and other entries under no suffix."""
    listing = defaultdict(list)
    with suppress(OSError):
        for entry in folder.iterdir():
            suffix = entry.suffix.lower() if entry.suffix.lower() in (*TABLES, *TEXTS) else ""
            if is_visible(entry.name):
                name = parse_name(entry.stem if suffix else entry.name, sensors)
                listing[name.take, name.second, suffix].append((entry, name))
    return listing
