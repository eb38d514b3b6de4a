"""A manifest's columns under other names. One that could be a time, a label or a group is used or refused."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from actionbench.datamodules.files.tables import Row, Table

TIME = re.compile(r"(\d+:)?(\d+:)?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?0?\d)?")
EDGES = {
    "start": {"start", "starts", "begin", "beginning", "onset", "from", "in", "first", "t0"},
    "end": {"end", "ends", "stop", "finish", "offset", "to", "until", "out", "last"},
}
LENGTHS = {"duration", "dur", "length"}
MOMENTS = {"time", "timestamp", "timecode", "t", "frame", "second", "seconds", "sec", "ms", "moment", "position"}
# Words that say no more of a column than that it holds seconds.
SECONDS = {"time", "timestamp", "t", "at", "s", "sec", "secs", "second", "seconds", "segment", "action", "event"}
NO_TIMES = {"width", "height", "fps", "rate", "size", "age", "weight", "score", "confidence", "x", "y", "w", "h", "id"}
COUNTS = {"count", "num", "n", "total", "frames", "rate"}
GROUP = re.compile(
    r"(subject|subj|person|participant|performer|actor|athlete|player|shooter|signer|user|patient|volunteer"
    r"|game|match|session|recording|source video|original video)( ?(id|name|no|nr|num|number|code))?"
    r"|(video|youtube|source) ?id"
)


def words(column: str) -> list[str]:
    """`startTime (s)` gives start, time and s."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?i:(?<=start)(?=[a-rt-z])|(?<=[a-z])(?=start|time|frame))", " ", column)
    return re.findall(r"[^\W_]+", spaced.casefold())


def time_columns(table: Table, further: Sequence[str]) -> dict[str, str]:
    """The column that holds each of `start`, `end` and `duration`, for those that the table has."""
    found = {edge: edge for edge in EDGES if edge in table.columns}
    for edge in [edge for edge in EDGES if edge not in found]:
        named = [column for column in further if _could_be(edge, column, table.rows)]
        in_seconds = [column for column in named if len(set(words(column)) - SECONDS - {"in"}) <= 1]
        if len(in_seconds) == 1:
            found[edge] = in_seconds[0]
        elif named:
            raise _refusal(table, named[0], f"looks like {edge}. Name it that, with times in seconds")
    unused = [column for column in further if column not in found.values()]
    if "start" in found and "end" not in found:
        for column in (column for column in unused if LENGTHS & set(words(column))):
            if set(words(column)) - LENGTHS - SECONDS:
                raise _refusal(table, column, "looks like a length. Name it duration, with times in seconds")
            found["duration"] = column
    if found.keys() == {"end"} and found["end"] != "end":
        raise _refusal(table, found["end"], "could be a start or an end. Name it one of those")
    if not found:
        _refuse_unnamed_times(table, [column for column in unused if _holds_times(column, table.rows)])
    return found


def group_columns(further: Iterable[str]) -> list[str]:
    """Those that name a person, a game or a source video."""
    return [column for column in further if GROUP.fullmatch(" ".join(words(column)))]


def refuse_second_labels(table: Table, further: Iterable[str]) -> None:
    for column in further:
        if re.fullmatch(r"label ?[2-9]|(second|secondary|other|extra) labels?|labels", " ".join(words(column))):
            for row in table.rows:
                if row[column] not in ("", row["label"]):
                    raise row.error(f"{column} holds a second label, {row[column]!r}, and a sample has one.")


def _could_be(edge: str, column: str, rows: Sequence[Row]) -> bool:
    # The `in` of `end in seconds` names no start.
    named = set(words(column)) - ({"in"} if re.search(r"\w\W+in\W+\w", column.replace("_", " ")) else set())
    is_plain = named & {edge, "begin" if edge == "start" else "stop"} and "date" not in named
    is_time = named & EDGES[edge] and _holds_times(column, rows) and not _is_flag(column, rows)
    return bool(is_time or (is_plain and any(re.match(r"\d", row[column]) for row in rows)))


def _holds_times(column: str, rows: Sequence[Row]) -> bool:
    cells = [row[column] for row in rows if row[column]]
    return bool(cells) and all(map(TIME.fullmatch, cells)) and not NO_TIMES & set(words(column))


def _is_flag(column: str, rows: Sequence[Row]) -> bool:
    """Such as `in_focus`, with zeros and ones."""
    says_more = set(words(column)) - SECONDS - MOMENTS - EDGES["start"] - EDGES["end"]
    return bool(says_more) and {row[column] for row in rows} <= {"", "0", "1"}


def _refuse_unnamed_times(table: Table, numeric: Sequence[str]) -> None:
    """Without a start or an end, whole recordings get the label. These columns suggest that less was meant."""
    for column in numeric:
        if MOMENTS & (named := set(words(column))) and not named & (LENGTHS | COUNTS):
            raise _refusal(table, column, "looks like a moment in the recording. Give start and end in seconds")
    repeats_paths = len({row["path"] for row in table.rows}) < len(table.rows)
    for first, second in pairwise(numeric):
        cells = [(row[first], row[second]) for row in table.rows if row[first] and row[second]]
        is_exact = any(not (one + other).isdecimal() for one, other in cells)
        if (repeats_paths or is_exact) and all(seconds(one) < seconds(other) for one, other in cells):
            raise _refusal(table, first, f"and {second!r} look like start and end. Name them that")


def seconds(text: str) -> float:
    """Of text that matches TIME."""
    parts = text.replace(",", ".").split(":")
    return round(sum(float(part) * 60**place for place, part in enumerate(reversed(parts))), 6)


def _refusal(table: Table, column: str, cause: str) -> Exception:
    return table.header.error(f"the column {column!r} {cause}, or remove it if it is something else.")
