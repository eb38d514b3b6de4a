"""ELAN's .eaf files. Tiers hold annotations, which take their times from slots or from the annotation they refer to."""

import logging
from collections import Counter
from collections.abc import Mapping
from pathlib import PurePath
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from actionbench.datamodules.errors import bullets, readable
from actionbench.datamodules.files.tables import Row
from actionbench.datamodules.labels.formats.document import Document, Manifest, as_cell
from actionbench.datamodules.labels.settings import override

log = logging.getLogger(__name__)

MEANINGS = {"path": "media", "label": "annotation", "start": "begin", "end": "end"}
DEEPEST_REFERENCE = 100


def fits(root: Element) -> bool:
    return root.tag == "ANNOTATION_DOCUMENT"


def read(document: Document, root: Element) -> Manifest:
    if (units := next(root.iterfind("HEADER"), root).get("TIME_UNITS", "milliseconds")) != "milliseconds":
        raise document.error(f"its times are in {units}. Save it again in ELAN, which writes milliseconds.")
    media, origin = _media(document, root)
    with readable(document.file, "a time slot"):
        slots = {
            slot.get("TIME_SLOT_ID"): str((int(time) + origin) / 1000)
            for slot in root.iterfind("TIME_ORDER/TIME_SLOT")
            if (time := slot.get("TIME_VALUE"))
        }
    annotations = {one.get("ANNOTATION_ID"): one for one in root.iterfind("TIER/ANNOTATION/*")}
    divided = {one.get("PREVIOUS_ANNOTATION") for one in annotations.values()} - {None}
    tiers, rows = _chosen_tiers(document, root), []
    has_participants = all(tier.get("PARTICIPANT") for tier in tiers)
    for tier in tiers:
        name = tier.get("TIER_ID", "")
        shared = {"tier": name} | ({"participant": tier.get("PARTICIPANT", "")} if has_participants else {})
        for number, annotation in enumerate(tier.iterfind("ANNOTATION/*"), 1):
            timed = _timed(annotation, annotations, divided)
            begin, end = (slots.get(timed.get(f"TIME_SLOT_REF{n}", ""), "") for n in (1, 2))
            value = as_cell(annotation.findtext("ANNOTATION_VALUE"))
            cells = {"media": media, "annotation": value, "begin": begin, "end": end} | shared
            fault = "" if begin and end else "it divides another annotation, and has no times of its own."
            rows.append(Row(document.file, number, cells, f"tier {name}, annotation", fault))
    return Manifest("ELAN", document.table(rows), MEANINGS, is_export=True)


def _chosen_tiers(document: Document, root: Element) -> list[Element]:
    tiers = {tier.get("TIER_ID", ""): tier for tier in root.iterfind("TIER")}
    document.labelling.tiers |= tiers.keys()
    if wanted := document.labelling.setting("tiers"):
        return [tier for name, tier in tiers.items() if name in wanted]
    filled = {name: tier for name, tier in tiers.items() if len(tier)}
    if len(filled) > 1:
        choices = [f"{override('tiers', [name])} ({_described(tier)})" for name, tier in filled.items()]
        raise document.error(f"several tiers could hold the labels. Name one or more:{bullets(choices)}")
    return list(filled.values())


def _described(tier: Element) -> str:
    values = Counter(as_cell(value.text)[:30] for value in tier.iter("ANNOTATION_VALUE"))
    return f"{len(tier):,} annotations, such as {', '.join(repr(value) for value, _ in values.most_common(3))}"


def _timed(annotation: Element, annotations: Mapping[str | None, Element], divided: set[str | None]) -> Element:
    """The annotation whose times it has. One of several that divide their parent has none."""
    for _ in range(DEEPEST_REFERENCE):
        is_part = annotation.get("PREVIOUS_ANNOTATION") or annotation.get("ANNOTATION_ID") in divided
        if is_part or (parent := annotation.get("ANNOTATION_REF", "")) not in annotations:
            break
        annotation = annotations[parent]
    return annotation


def _media(document: Document, root: Element) -> tuple[str, int]:
    """The first linked file that is here, videos first, and its millisecond at which the annotations' time starts."""
    linked = sorted(
        root.iterfind("HEADER/MEDIA_DESCRIPTOR"), key=lambda one: one.get("MIME_TYPE", "").startswith("audio")
    )
    choices = [
        (unquote(url.removeprefix("file:")), one.get("TIME_ORIGIN") or "0")
        for one in linked
        for url in filter(None, [one.get("RELATIVE_MEDIA_URL"), one.get("MEDIA_URL")])
    ]
    if chosen := document.labelling.setting("recording"):
        choices = [choice for choice in choices if PurePath(choice[0]).stem == PurePath(chosen).stem] or choices[:1]
    here = (choice for choice in choices if document.located(choice[0]))
    name, origin = next(here, choices[0] if choices else ("", "0"))
    if len(videos := [one for one in linked if not one.get("MIME_TYPE", "").startswith("audio")]) > 1:
        log.info("%s links %d videos, of which %s is read.", document.file, len(videos), chosen or name)
    with readable(document.file, "TIME_ORIGIN"):
        return document.recording(name), int(origin)
