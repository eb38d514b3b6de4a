"""Sportscode's XML, which Nacsport, LongoMatch, Wyscout and others also write. It labels one video, and names none."""

from collections import defaultdict
from xml.etree.ElementTree import Element

from actionbench.datamodules.files.tables import Row
from actionbench.datamodules.labels.formats.document import Document, Manifest, as_cell

MEANINGS = {"path": "recording", "label": "code", "start": "start", "end": "end"}
UNGROUPED = "text"


def fits(root: Element) -> bool:
    return root.tag == "ALL_INSTANCES" or root.find("ALL_INSTANCES") is not None


def read(document: Document, root: Element) -> Manifest:
    recording, rows = document.recording(), []
    for number, instance in enumerate(root.iter("instance"), 1):
        cells = {"recording": recording} | {name: as_cell(instance.findtext(name)) for name in ("code", "start", "end")}
        missing = [name for name, cell in cells.items() if not cell]
        texts = defaultdict(list)
        for label in instance.iterfind("label"):
            group = as_cell(label.findtext("group")) or UNGROUPED
            texts[f"{group} (label)" if group in cells else group].append(as_cell(label.findtext("text")))
        cells |= {group: "; ".join(dict.fromkeys(values)) for group, values in texts.items()}
        rows.append(Row(document.file, number, cells, "instance", f"it has no {missing[0]}." if missing else ""))
    return Manifest("Sportscode", document.table(rows), MEANINGS, is_export=True)
