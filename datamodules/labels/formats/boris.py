"""BORIS (Friard and Gamba 2016): a project, or its aggregated or tabular events.

An observation plays its videos one after another, and its clock runs on through them, from its time offset.
"""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Annotated, Any

from pydantic import Field

from actionbench.datamodules.files.tables import Row, possible_headers, table_below
from actionbench.datamodules.labels.formats.document import Document, Manifest, as_cell, scalars
from actionbench.datamodules.labels.manifest_columns import SIGNED_TIME, seconds

OBSERVATION, SUBJECT, BEHAVIOR = "Observation id", "Subject", "Behavior"
START, STOP, OFFSET = "Start (s)", "Stop (s)", "Time offset (s)"
MEDIA = ("Media file name", "Media file", "Media file path")  # By version.
KNOWN = (OBSERVATION, SUBJECT, BEHAVIOR, START, STOP, OFFSET, *MEDIA, "Time", "Status", "Behavior type", "Source")
UNUSED = re.compile(r"(?i).*(duration|length|\(s\)|fps).*|time|status|source|media file.*|image .*|observation type")
MEANINGS = {"path": MEDIA[0], "label": BEHAVIOR, "start": START, "end": STOP}
NOBODY = "No focal subject"
LENGTH_SLACK = 1.0

Playlist = list[tuple[str, float]]  # Each video, and when it starts.


@dataclass(frozen=True)
class MediaInfo:
    length: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Observation:
    events: list[Annotated[list[Any], Field(min_length=4)]]  # Time, subject, behavior and modifiers.
    file: dict[str, list[str]] | list[str] = field(default_factory=list)
    offset: Annotated[float | None, Field(alias="time offset")] = 0
    media_info: MediaInfo = MediaInfo()
    independent_variables: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Behavior:
    code: str
    type: str
    category: str | None = ""


@dataclass(frozen=True)
class Project:
    observations: dict[str, Observation]
    behaviors_conf: dict[str, Behavior]


def is_project(content: Any) -> bool:
    return isinstance(content, dict) and "behaviors_conf" in content


def read_project(document: Document, content: Any) -> Manifest:
    project, rows = document.shaped(content, Project, "BORIS"), list[Row]()
    behaviors = {behavior.code: behavior for behavior in project.behaviors_conf.values()}
    for name, observation in project.observations.items():
        files = observation.file.get("1", []) if isinstance(observation.file, dict) else observation.file
        shared = scalars(observation.independent_variables) | {OBSERVATION: name, OFFSET: as_cell(observation.offset)}
        events = []
        for number, event in enumerate(observation.events, 1):
            time, subject, code, modifiers = map(as_cell, event[:4])
            behavior = behaviors.get(code, Behavior(code, "Point"))
            cells = {SUBJECT: subject, BEHAVIOR: code, "Behavioral category": behavior.category or ""}
            cells |= {"Modifiers": modifiers, "Time": time, "Status": "" if "State" in behavior.type else "POINT"}
            events.append(Row(document.file, number, shared | cells, f"{name}, event"))
        lengths = [observation.media_info.length.get(file) or document.duration(file) for file in files[:-1]]
        rows += _placed(list(_paired(events)), _playlist(files, lengths))
    return _manifest(document, rows)


def read_table(document: Document, lines: list[str]) -> Manifest | None:
    heads = list(possible_headers(lines, KNOWN))
    if not (head := next((head for head in heads if _is_header(set(head[2]))), None)):
        return None
    # Up to version 7, tabular events have their observation's facts above the header.
    facts = {c[0]: c[1] for number, _, c in heads if number < head[0] and c[1:] and c[0] in (OBSERVATION, OFFSET)}
    listed = [c[1] for number, _, c in heads if number < head[0] and c[1:] and c[0] == "Player #1"]
    observations = defaultdict(list)
    for row in table_below(document.file, lines, head, [BEHAVIOR], KNOWN).rows:
        row.cells.update(facts, **{MEDIA[0]: next(filter(None, map(row.__getitem__, MEDIA)), "")})
        observations[row[OBSERVATION]].append(row)
    rows: list[Row] = []
    for events in observations.values():
        events = events if START in head[2] else list(_paired(events))
        playlist = _stated_playlist(document, events[0], listed)
        rows += _placed(events, playlist) if playlist else _placed_by_row(document, events)
    return _manifest(document, sorted(rows, key=lambda row: row.line))


def _is_header(columns: set[str]) -> bool:
    has_times = {START, STOP, OBSERVATION} <= columns or ("Time" in columns and columns & {"Status", "Behavior type"})
    return bool(BEHAVIOR in columns and has_times and columns & {*MEDIA, "Source"})


def _manifest(document: Document, rows: list[Row]) -> Manifest:
    table = document.table(rows)
    columns = [name for name in table.columns if name in MEANINGS.values() or not UNUSED.fullmatch(name)]
    return Manifest("BORIS", replace(table, columns=columns), MEANINGS, is_export=True)


def _paired(events: Iterable[Row]) -> Iterator[Row]:
    """A state is two events of one subject, behavior and modifiers. A project does not say which is the start."""
    running: dict[tuple[str, ...], Row] = {}
    for event in events:
        status = (event["Status"] or event["Behavior type"]).upper()
        key = (event[SUBJECT], event[BEHAVIOR], *(c for name, c in event.cells.items() if name.startswith("Modifier")))
        event.cells.update({START: event["Time"], STOP: event["Time"]})
        if status == "POINT":
            yield event
        elif (started := running.pop(key, None)) and status != "START":
            started.cells[STOP] = event["Time"]
            yield started
        elif status == "STOP":
            yield replace(event, fault="the state stops, but never started.")
        else:
            running[key] = event
            yield from [replace(started, fault="the state starts, but never stops.")] if started else []
    yield from (replace(event, fault="the state starts, but never stops.") for event in running.values())


def _number(text: str) -> float | None:
    return seconds(text) if SIGNED_TIME.fullmatch(text) else None


def _cell(time: float) -> str:
    return f"{round(time, 6) + 0:.6f}".rstrip("0").rstrip(".")


def _playlist(files: list[str], lengths: list[float | None]) -> Playlist:
    """After a video of unknown length, no start is known."""
    starts = accumulate((length or math.nan for length in lengths), initial=0.0)
    return list(zip(files, starts, strict=False))


def _stated_playlist(document: Document, row: Row, listed: list[str]) -> Playlist:
    """Since version 8, each row lists the videos and their lengths: `player #1:a.mp4;b.mp4|player #2:c.mp4`."""
    if source := re.match(r"player #1: ?([^|]+)", row["Source"]):
        files = source[1].split(";")
        stated = [*map(_number, row["Media duration (s)"].split("|")[0].split(";")), *[None] * len(files)]
        return _playlist(files, [length or document.duration(f) for f, length in zip(files[:-1], stated, strict=False)])
    return _playlist(listed, [document.duration(file) for file in listed[:-1]])


def _placed_by_row(document: Document, events: list[Row]) -> Iterator[Row]:
    """Older exports name only each event's own video, so the videos themselves must say when the next one starts."""
    by_file = defaultdict(list)
    for event in sorted(events, key=lambda event: _number(event[START]) or 0):
        by_file[event[MEDIA[0]]].append(event)
    lengths = [document.duration(file) for file in by_file] if len(by_file) > 1 else []
    playlist = _playlist(list(by_file), lengths)
    offset, total = (_number(events[0][name]) or 0 for name in (OFFSET, "Total length"))
    # A table that was put together by hand may start each video at 0.
    restarts = any((_number(by_file[file][0][START]) or 0) - offset < start - LENGTH_SLACK for file, start in playlist)
    has_others = bool(lengths) and total > sum(length or 0 for length in lengths) + LENGTH_SLACK
    for file, start in playlist:
        is_known = not has_others or not start
        yield from _placed(by_file[file], [(file, 0 if restarts else start if is_known else math.nan)])


def _placed(events: list[Row], playlist: Playlist) -> Iterator[Row]:
    """Each event in its own video's time."""
    starts = [start for _, start in playlist if not math.isnan(start)]
    for event in events:
        event.cells[SUBJECT] = event[SUBJECT] or NOBODY
        start, stop, offset = (_number(event[name]) for name in (START, STOP, OFFSET))
        number = max(0, bisect_right(starts, (start or 0) - (offset or 0)) - 1)
        file = playlist[number][0] if playlist else ""
        if file in ("", "NA", "LIVE"):
            yield replace(event, fault="its observation has no media file.")
        elif start is None or stop is None:
            yield replace(event, fault=event.fault or "it has no start or no stop.")
        elif len(starts) < len(playlist) and number >= len(starts) - 1:
            cause = "its observation has several videos, and the length of one is unknown. Pass the .boris project."
            yield replace(event, fault=cause)
        else:
            shift = starts[number] + (offset or 0)
            event.cells.update({MEDIA[0]: file, START: _cell(start - shift), STOP: _cell(stop - shift)})
            yield event
