"""A manifest's columns under other names. One that could be a time, a label or a group is used or refused."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from actionbench.datamodules.errors import suggest
from actionbench.datamodules.files.names import as_text
from actionbench.datamodules.files.tables import Row, Table, near_misses, plain_name
from actionbench.datamodules.labels.limbs import LIMBS
from actionbench.datamodules.labels.settings import Columns, override
from actionbench.datamodules.labels.spelling import LISTED_SPLITS

OWN_NAMES = ("path", "label", "id", "group", "split", "start", "end", *LIMBS)
RECORDING = "(video|vid|clip|movie|media|recording|file|sample|frames?)"
ACTION = "(label|class|action|activity|behaviou?r|gesture|exercise|event|sign)"
# The likeliest first.
OTHER_NAMES = {
    "path": [
        re.compile(rf"({RECORDING} ?|relative |full )?(file ?)?(path|dir|folder)"),
        re.compile(rf"({RECORDING} ?)?(file ?name|fname|file)"),
        re.compile(r"(video|vid|clip|movie|media)( ?(name|url))?"),
        re.compile(r"(video|vid|clip|youtube|file) ?id|recording( ?name)?"),
        re.compile(r"name|url|sample( ?(id|name))?|recording ?id"),
        re.compile(r"id"),
    ],
    "label": [
        re.compile(rf"{ACTION}( ?(name|label|class|text))?|labels|tags?|category( ?name)?|gloss|annotation|choice"),
        re.compile(rf"({ACTION}|category) ?(id|index|idx|no|number|code|type)|target|ground ?truth|code|template"),
    ],
}
TIMES = ("start", "end", "duration")
SECOND, MILLISECOND, FRAME = "s", "ms", "frame"
FRAMES, MILLISECONDS = {"frame", "frames"}, {"ms", "msec", "millis", "millisecond", "milliseconds"}
RATE = re.compile(r"(video )?(fps|frame ?rate)")
TIME = re.compile(r"(\d+:)?(\d+:)?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?0?\d)?")
SIGNED_TIME = re.compile(f"-?{TIME.pattern}")
EDGES = {
    "start": {"start", "starts", "begin", "beginning", "onset", "from", "in", "first", "t0"},
    "end": {"end", "ends", "stop", "finish", "offset", "to", "until", "out", "last"},
}
PLAIN_EDGES = {"start": {"start", "begin", "onset"}, "end": {"end", "stop"}}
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


@dataclass(frozen=True)
class Reading:
    meanings: dict[str, str]  # The column for each of our names.
    units: dict[str, str]  # Of the times. By default, seconds.
    further: list[str]  # The columns that slice the scores.


def words(column: str) -> list[str]:
    """`startTime (s)` gives start, time and s."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?i:(?<=start)(?=[a-rt-z])|(?<=[a-z])(?=start|time|frame))", " ", column)
    return re.findall(r"[^\W_]+", spaced.casefold())


def candidates(ours: str, columns: Sequence[str]) -> list[str]:
    """The columns with the likeliest of the other names for `path` or `label`."""
    spelt = {column: " ".join(words(column)) for column in columns}
    ranks = ([column for column in columns if names.fullmatch(spelt[column])] for names in OTHER_NAMES[ours])
    return next(filter(None, ranks), [])


def read_columns(
    table: Table, fixed: Mapping[str, str], given: Columns, is_export: bool, needs_groups: bool
) -> Reading:
    """The user's word counts first, then the format's, then our own names, then other common ones."""
    chosen = {name: _column_named(table, f"columns.{name}", column) for name, column in given.named.items()}
    ignored = [_column_named(table, "columns.ignore", column) for column in given.ignore]
    meanings = {name: name for name in OWN_NAMES if name in table.columns and name not in fixed.values()} | dict(fixed)
    meanings = {
        name: column
        for name, column in meanings.items()
        if column not in ignored and (name in ("path", "label") or column not in chosen.values())
    }
    units = {edge: unit_of(chosen[edge]) or SECOND for edge in TIMES if edge in chosen}
    for edge, unit in product(EDGES, (FRAME, MILLISECOND)):
        if (name := f"{edge}_{unit}") in chosen:
            chosen[edge], units[edge] = chosen.pop(name), unit
        elif is_export and name in table.columns and edge not in meanings | chosen:
            meanings[edge], units[edge] = name, unit
    meanings |= chosen

    def further() -> list[str]:
        return table.further_columns([*meanings.values(), *ignored, *OWN_NAMES])

    if "path" not in meanings:
        free = [name for name in table.columns if name not in (*ignored, meanings.get("label"))]
        meanings["path"] = _only(table, "path", candidates("path", free))
        if meanings.get("id") == meanings["path"]:
            del meanings["id"]
    if not meanings.keys() & {"label", *LIMBS} and (labels := candidates("label", further())):
        meanings["label"] = _only(table, "label", labels)
    if "split" not in meanings and (splits := [column for column in further() if _is_split(column, table.rows)]):
        meanings["split"] = _only(table, "split", splits)
    if not is_export:
        _refuse_second_labels(table, further(), meanings.get("label", ""))
        found = _time_columns(table, further(), meanings)
        units |= {edge: unit_of(column) or SECOND for edge, column in found.items()}
        meanings |= found
    rates = [column for column in further() if RATE.fullmatch(" ".join(words(column)))]
    if rates and FRAME in units.values():
        meanings.setdefault("fps", rates[0])
    if needs_groups and "group" not in meanings:
        meanings |= _group_column(table, further(), meanings)
    # Times have had their own check, which knows `end_result` from an end.
    absent = [name for name in OWN_NAMES if name not in (*meanings, *EDGES) and not is_export]
    for column, meant in near_misses(further(), absent):
        raise _refusal(table, column, f"looks like {meant}", {meant: column})
    return Reading(meanings, units, [column for column in further() if column != "duration"])


def unit_of(column: str) -> str | None:
    """What a time's column says that it counts, if that is all it says."""
    rest = set(words(column)) - SECONDS - EDGES["start"] - EDGES["end"] - LENGTHS - {"clip"}
    if not rest or {"ss"} <= rest <= {"hh", "mm", "ss", "ms", "msec"}:
        return SECOND
    if rest & FRAMES and rest <= FRAMES | {"no", "nr", "num", "number", "index", "idx", "id"}:
        return FRAME
    return MILLISECOND if rest <= MILLISECONDS else None


def _column_named(table: Table, setting: str, name: str) -> str:
    alike = [column for column in table.columns if plain_name(column) == plain_name(as_text(name))]
    if name not in table.columns and not alike:
        known = filter(None, table.columns)
        raise table.header.error(f"dataset.{setting} is {name!r}, which is no column. {suggest(name, known)}")
    return name if name in table.columns else alike[0]


def _only(table: Table, ours: str, columns: Sequence[str]) -> str:
    if len(columns) == 1:
        return columns[0]
    cause = f"the columns {' and '.join(columns)} could each be" if columns else "no column is named as"
    choices = " or ".join(override(f"columns.{ours}", column) for column in columns or table.columns)
    raise table.header.error(f"{cause} the {ours}. Pass {choices}.")


def _is_split(column: str, rows: Sequence[Row]) -> bool:
    is_named = plain_name(column) in ("subset", "set", "partition", "phase", "usage")
    return is_named and all(row[column].casefold() in LISTED_SPLITS for row in rows)


def _time_columns(table: Table, further: Sequence[str], meanings: Mapping[str, str]) -> dict[str, str]:
    """The column that holds each of `start`, `end` and `duration`, for those that are not settled yet."""
    found = {}
    for edge in [edge for edge in EDGES if edge not in meanings]:
        named = [column for column in further if _could_be(edge, column, table.rows)]
        # Where a time is given in several units, seconds need no conversion.
        by_unit = ([column for column in named if unit_of(column) == unit] for unit in (SECOND, MILLISECOND, FRAME))
        if likely := next(filter(None, by_unit), []):
            is_one_time = len({tuple(_time_or_text(row[column]) for row in table.rows) for column in likely}) == 1
            found[edge] = _only(table, edge, likely[:1] if is_one_time else likely)
        elif named:
            raise _refusal(table, named[0], f"looks like {edge}", {edge: named[0]}, "seconds")
    edges = {name for name in (*meanings, *found) if name in TIMES}
    unused = [column for column in further if column not in found.values()]
    if edges == {"start"}:
        for column in (column for column in unused if LENGTHS & set(words(column))):
            if not unit_of(column):
                raise _refusal(table, column, "looks like a length", {"duration": column}, "seconds")
            found["duration"] = column
    if edges == {"end"} and "end" in found:
        raise _refusal(table, found["end"], "could be a start or an end", {"start": found["end"]}, "its start")
    if not edges:
        paths = {row[meanings["path"]] for row in table.rows}
        numeric = [column for column in unused if _holds_times(column, table.rows)]
        _refuse_unnamed_times(table, numeric, repeats_paths=len(paths) < len(table.rows))
    return found


def _time_or_text(cell: str) -> float | str:
    return seconds(cell) if TIME.fullmatch(cell) else cell


def _group_column(table: Table, further: Sequence[str], meanings: Mapping[str, str]) -> dict[str, str]:
    """One that names a person, a game or a source video."""

    def count(*names: str) -> int:
        return len({tuple(row[name] for name in names) for row in table.rows if not row.fault})

    path = meanings["path"]
    columns = [column for column in further if GROUP.fullmatch(" ".join(words(column)))]
    if meanings.keys() & set(TIMES):
        # A recording's segments are a group already, which only a column that keeps them together can widen.
        columns = [column for column in columns if count(path, column) == count(path) and count(column) > 1]
    # One that gives each file a value of its own, or all the same one, joins nothing that another would not.
    joining = [column for column in columns if 1 < count(column) < count(path)]
    return {"group": _only(table, "group", joining or columns[:1])} if columns else {}


def _refuse_second_labels(table: Table, further: Iterable[str], label: str) -> None:
    for column in further:
        if re.fullmatch(r"label ?[2-9]|(second|secondary|other|extra) labels?|labels", " ".join(words(column))):
            for row in table.rows:
                if row[column] not in ("", row[label]):
                    cause = f"{column} holds a second label, {row[column]!r}, and a sample has one"
                    raise row.error(f"{cause}. To use the first alone, pass {override('columns.ignore', [column])}.")


def _could_be(edge: str, column: str, rows: Sequence[Row]) -> bool:
    # The `in` of `end in seconds` names no start.
    named = set(words(column)) - ({"in"} if re.search(r"\w\W+in\W+\w", column.replace("_", " ")) else set())
    ours, others = PLAIN_EDGES[edge], PLAIN_EDGES["end" if edge == "start" else "start"]
    if named & others and not named & ours:  # `start_offset` is no end.
        return False
    is_plain = named & ours and "date" not in named
    if not named & EDGES[edge]:
        return False
    # Under a name such as `onset`, a few cells that are no times are bad rows, and leave the others times.
    cells = [row[column] for row in rows if row[column]]
    is_mostly_times = unit_of(column) and 2 * sum(map(bool, map(SIGNED_TIME.fullmatch, cells))) >= len(cells) > 0
    is_time = (is_mostly_times or _holds_times(column, rows)) and not _is_flag(column, rows)
    return bool(is_time or (is_plain and any(re.match(r"\d", row[column]) for row in rows)))


def _holds_times(column: str, rows: Sequence[Row]) -> bool:
    cells = [row[column] for row in rows if row[column]]
    return bool(cells) and all(map(TIME.fullmatch, cells)) and not NO_TIMES & set(words(column))


def _is_flag(column: str, rows: Sequence[Row]) -> bool:
    """Such as `in_focus`, with zeros and ones."""
    says_more = set(words(column)) - SECONDS - MOMENTS - EDGES["start"] - EDGES["end"]
    return bool(says_more) and {row[column] for row in rows} <= {"", "0", "1"}


def _refuse_unnamed_times(table: Table, numeric: Sequence[str], repeats_paths: bool) -> None:
    """Without a start or an end, whole recordings get the label. These columns suggest that less was meant."""
    for column in numeric:
        if MOMENTS & (named := set(words(column))) and not named & (LENGTHS | COUNTS):
            cause, window = "looks like a moment in the recording", f" {override('event_window', '[1,1]')}"
            raise _refusal(table, column, cause, {"start": column, "end": column}, "an event's time", window)
    for first, second in pairwise(numeric):
        cells = [(row[first], row[second]) for row in table.rows if row[first] and row[second]]
        is_exact = any(not (one + other).isdecimal() for one, other in cells)
        if (repeats_paths or is_exact) and all(seconds(one) < seconds(other) for one, other in cells):
            cause = f"and {second!r} look like start and end"
            raise _refusal(table, first, cause, {"start": first, "end": second}, "seconds")


def seconds(text: str) -> float:
    """Of text that matches SIGNED_TIME."""
    total = 0.0
    for part in text.replace(",", ".").lstrip("-").split(":"):
        total = 60 * total + float(part)
    return round(-total if text.startswith("-") else total, 6)


def _refusal(
    table: Table, column: str, cause: str, meant: Mapping[str, str], held: str = "", more: str = ""
) -> Exception:
    overrides = " ".join(override(f"columns.{ours}", theirs) for ours, theirs in meant.items()) + more
    return table.header.error(
        f"the column {column!r} {cause}. If {f'it holds {held}' if held else 'it is'}, pass {overrides}. "
        f"To leave it unread, pass {override('columns.ignore', [column])}."
    )
