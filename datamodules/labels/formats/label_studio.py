"""Label Studio's choices, timeline labels and regions in seconds: as JSON, JSON-MIN, CSV, or one stored annotation."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from actionbench.datamodules.errors import readable
from actionbench.datamodules.files.tables import Row, possible_headers, table_below
from actionbench.datamodules.labels.formats.document import Document, Manifest, as_cell, scalars
from actionbench.datamodules.labels.manifest_columns import candidates
from actionbench.datamodules.labels.settings import override

KIND = "Label Studio"
MARKS = {"annotation_id", "lead_time"}  # Of the flat exports.
BOOKKEEPING = {*MARKS, "id", "annotator", "created_at", "updated_at", "agreement", "history"}
REGION_LABELS = ("timelinelabels", "labels")
MEDIA = re.compile(r"(?i)[^\n]*\.(mp4|m4v|mov|webm|ogv|avi|mkv|mpe?g|wmv|csv|npy)([?#][^\n]*)?")
RATE = "frameRate"
USUAL_RATES = (24, 25)  # The default, and the rate in the template for timeline labels.


@dataclass(frozen=True)
class Result:
    value: dict[str, Any] = field(default_factory=dict)
    from_name: str = ""
    id: str | int = ""  # A choice about one region has that region's.


@dataclass(frozen=True)
class Annotation:
    result: list[Result] = field(default_factory=list)
    completed_by: Any = None
    was_cancelled: bool = False
    ground_truth: bool = False

    @property
    def annotator(self) -> str:
        who = self.completed_by
        return as_cell(who.get("email") or who.get("id") if isinstance(who, dict) else who)


@dataclass(frozen=True)
class Task:
    data: dict[str, Any]
    id: int = 0
    annotations: list[Annotation] = field(default_factory=list)


def fits(content: Any) -> bool:
    first = content[0] if content and isinstance(content, list) else content
    if not isinstance(first, dict):
        return False
    is_task = isinstance(first.get("data"), dict) or isinstance(first.get("task"), dict)
    return is_task or (
        isinstance(content, list) and any(isinstance(one, dict) and MARKS & one.keys() for one in content)
    )


def read(document: Document, content: Any) -> Manifest:
    records = document.shaped(content if isinstance(content, list) else [content], list[dict[str, Any]], KIND)
    if not any(isinstance(records[0].get(name), dict) for name in ("data", "task")):
        return _from_tasks(document, _from_flat(document, records), "")
    with readable(document.file, "it looks like Label Studio, but is damaged"):
        tasks = [*map(_as_task, records)]
    project = records[0].get("project")
    config = as_cell(project.get("label_config")) if isinstance(project, dict) else ""
    return _from_tasks(document, document.shaped(tasks, list[Task], KIND), _rate_in(document, config))


def read_table(document: Document, lines: list[str]) -> Manifest | None:
    head = next((head for head in possible_headers(lines, ["path"]) if set(head[2]) >= MARKS), None)
    if not head or "path" in head[2]:
        return None
    rows = table_below(document.file, lines, head, ["id" if "id" in head[2] else "annotation_id"], head[2]).rows
    with readable(document.file, "a cell's JSON"):
        records = [
            {n: json.loads(c) if c.startswith(('[{"', '{"', '["')) else c for n, c in r.cells.items()} for r in rows
        ]
    return _from_tasks(document, _from_flat(document, records), "")


def _as_task(record: dict[str, Any]) -> dict[str, Any]:
    """A webhook or a cloud storage writes one annotation, with its task beside or inside it."""
    if isinstance(record.get("task"), dict):
        return record["task"] | {"annotations": [record.get("annotation", record)]}
    return {"annotations": record.get("completions", [])} | record


def _rate_in(document: Document, config: str) -> str:
    """A number, or a field of each task's data such as `$fps`. Empty where the file holds no labeling config."""
    video = next(document.xml(config).iter("Video"), None) if config else None
    if video is None:
        return ""
    return {name.lower(): value for name, value in video.items()}.get("framerate", str(USUAL_RATES[0]))


def _from_flat(document: Document, records: list[dict[str, Any]]) -> list[Task]:
    """JSON-MIN and CSV have a record per annotation, and do not tell the task's data from a single choice."""
    tasks: dict[str, dict[str, Any]] = {}
    for number, record in enumerate(records, 1):
        fields = {name: value for name, value in record.items() if name not in BOOKKEEPING}
        data, results = {}, []
        for name, value in fields.items():
            if isinstance(value, list | dict):
                values = value if isinstance(value, list) else [value]
                results += [
                    {"from_name": name, "value": v if isinstance(v, dict) else {"choices": [v]}} for v in values
                ]
            elif MEDIA.fullmatch(as_cell(value)) or name.lower() in ("fps", "framerate"):
                data[name] = value
            elif as_cell(value):
                results.append({"from_name": name, "value": {"choices": [value]}})
        key = as_cell(record.get("id", number))
        task = tasks.setdefault(key, {"data": data, "id": key if key.isdecimal() else number, "annotations": []})
        is_done = record.get("annotation_id") or record.get("lead_time")
        task["annotations"].append({"result": results if is_done else [], "completed_by": record.get("annotator")})
    return document.shaped(list(tasks.values()), list[Task], KIND)


def _from_tasks(document: Document, tasks: list[Task], rate: str) -> Manifest:
    results = [result for task in tasks for one in task.annotations if not one.was_cancelled for result in one.result]
    controls = _region_controls(document, results)
    media = _media_field(document, tasks)
    rows: list[Row] = []
    unlabelled = 0
    with readable(document.file, "it looks like Label Studio, but is damaged"):
        for number, task in enumerate(tasks, 1):
            shared = scalars(task.data) | {media: _file_name(document, as_cell(task.data.get(media)))}
            if stated := _task_rate(task, rate):
                shared[RATE] = stated
            cells, fault = _agreed(document, task, controls)
            rows += [Row(document.file, task.id or number, shared | one, "task", fault) for one in cells]
            unlabelled += not cells
    document.note_unlabelled(unlabelled, "tasks")
    table = document.table(rows)
    meanings = {"path": media} | ({"fps": RATE} if RATE in table.columns else {})
    if controls:
        meanings["label"] = "labels"
    elif rows and not document.labelling.setting("columns").label:
        meanings["label"] = _choice_control(document, results)
    # The fields of a task's data are the user's own, and its `id` names no sample.
    table = replace(table, columns=[name for name in table.columns if name != "id"])
    return Manifest(KIND, table, meanings, is_export=True, first_frame=1, end_included=True, usual_rates=USUAL_RATES)


def _is_region(result: Result) -> bool:
    is_remark = result.value.keys() & {"choices", "text", "rating", "number", "taxonomy"}
    return ("ranges" in result.value or "start" in result.value) and not is_remark


def _region_controls(document: Document, results: list[Result]) -> set[str]:
    if any("timeserieslabels" in result.value for result in results):
        raise document.error(
            "time series labels count in their file's own clock, and are not read. List their seconds."
        )
    controls = sorted({result.from_name for result in results if _is_region(result)})
    document.labelling.tiers |= set(controls)
    if wanted := document.labelling.setting("tiers"):
        return set(wanted)
    if len(controls) > 1:
        choices = " or ".join(override("tiers", [name]) for name in controls)
        raise document.error(f"several controls mark segments. Pass {choices}, or name several.")
    return set(controls)


def _choice_control(document: Document, results: list[Result]) -> str:
    controls = sorted({result.from_name for result in results if _choices(result)})
    likely = candidates("label", controls) if "label" not in controls else ["label"]
    if len(controls) == 1 or len(likely) == 1:
        return (likely or controls)[0]
    choices = " or ".join(override("columns.label", name) for name in controls)
    raise document.error(f"several choices could be the label. Pass {choices}.")


def _media_field(document: Document, tasks: list[Task]) -> str:
    if name := document.labelling.setting("columns").path:
        return name
    data = scalars(tasks[0].data)
    names = [name for name, value in data.items() if MEDIA.fullmatch(value)] or candidates("path", list(data))
    if len(names) == 1 or "video" in names:
        return "video" if "video" in names else names[0]
    choices = " or ".join(override("columns.path", name) for name in names or data)
    raise document.error(f"it does not say which field names the recording.{f' Pass {choices}.' * bool(choices)}")


def _file_name(document: Document, address: str) -> str:
    """An address is never fetched. Its end names a file below the root, and an upload has a prefix to lose."""
    if match := re.search(r"/data/local-files/?\?d=([^&]*)", address):
        return unquote(match[1])
    if not (match := re.match(r"(\w+://[^/]*/|/data/upload/|/storage-data/uploaded/\?filepath=)([^?#]*)", address)):
        return address
    path = PurePosixPath(match[2] if document.recordings.has(PurePosixPath(match[2]).stem) else unquote(match[2]))
    if document.recordings.has(path.stem) or not (name := re.sub(r"^[0-9a-f]{8}-", "", path.name)):
        return str(path)
    return document.recordings.uploaded.get(name, name) if name != path.name else str(path)


def _task_rate(task: Task, rate: str) -> str:
    if rate and not rate.startswith("$"):
        return rate
    names = [rate[1:]] if rate else [name for name in task.data if name.lower() in ("fps", "framerate", "frame_rate")]
    return as_cell(task.data.get(names[0])) if names else ""


def _agreed(document: Document, task: Task, controls: set[str]) -> tuple[list[dict[str, str]], str]:
    """The cells of a task's rows, and a fault if its annotators disagree and nothing says whose count."""
    done = [annotation for annotation in task.annotations if annotation.result and not annotation.was_cancelled]
    preferred = document.labelling.setting("annotator")
    done = [one for one in done if one.annotator == preferred] or [one for one in done if one.ground_truth] or done
    versions = [list(_cells(annotation, controls)) for annotation in done]
    label = None if controls else document.labelling.setting("columns").label
    judged = ("labels", "start", "end", "start_frame", "end_frame") if controls else [label] if label else []
    if len({frozenset(tuple(one.get(n) for n in judged or sorted(one)) for one in rows) for rows in versions}) < 2:
        return next(iter(versions), []), ""
    choices = " or ".join(dict.fromkeys(override("annotator", one.annotator) for one in done))
    return max(versions, key=len)[:1], f"its annotations differ. Mark one as ground truth, or pass {choices}."


def _cells(annotation: Annotation, controls: set[str]) -> Iterator[dict[str, str]]:
    regions = {result.id for result in annotation.result if _is_region(result)} - {""}
    chosen: dict[str | int, dict[str, str]] = {"": {}}
    for result in filter(_choices, annotation.result):
        cells = chosen.setdefault(result.id if result.id in regions else "", {})
        cells[result.from_name] = "; ".join(filter(None, [cells.get(result.from_name), *_choices(result)]))
    if not controls and chosen[""]:
        yield chosen[""]
    for result in annotation.result:
        if result.from_name in controls and _is_region(result):
            labels = [as_cell(label) for name in REGION_LABELS for label in result.value.get(name) or []]
            cells = chosen[""] | chosen.get(result.id, {}) | {"labels": "; ".join(labels)}
            unit = "_frame" if "ranges" in result.value else ""
            for span in result.value.get("ranges", [result.value]):
                yield cells | {f"{edge}{unit}": as_cell(span.get(edge)) for edge in ("start", "end")}


def _choices(result: Result) -> list[str]:
    """A taxonomy's choice is the path to it."""
    chosen = result.value.get("choices") or result.value.get("taxonomy") or []
    listed = chosen if isinstance(chosen, list) else [chosen]
    return ["/".join(map(as_cell, one)) if isinstance(one, list) else as_cell(one) for one in listed]
