"""Something-Something's JSON (Goyal et al. 2017). The class is the template, and `label` is one video's caption."""

from dataclasses import dataclass
from typing import Any

from actionbench.datamodules.files.tables import Row
from actionbench.datamodules.labels.formats.document import Document, Manifest


@dataclass(frozen=True)
class Video:
    id: str | int
    template: str = ""  # The test list has none.


def fits(content: Any) -> bool:
    first = content[0] if content and isinstance(content, list) else None
    return isinstance(first, dict) and "id" in first and ("template" in first or len(first) == 1)


def read(document: Document, content: Any) -> Manifest:
    # Its list of classes and its test answers spell the templates without brackets.
    rows = [
        Row(
            document.file,
            n,
            {"id": str(video.id), "template": video.template.replace("[", "").replace("]", "")},
            "item",
        )
        for n, video in enumerate(document.shaped(content, list[Video], "Something-Something"), 1)
    ]
    return Manifest("Something-Something", document.table(rows), {"path": "id", "label": "template"}, is_export=True)
