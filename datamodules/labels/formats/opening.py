"""Tell a file's format, by its suffix and then by its content."""

from actionbench.datamodules.catalog import MOST_SAMPLES
from actionbench.datamodules.files import workbooks
from actionbench.datamodules.files.tables import Row, read_lines
from actionbench.datamodules.labels.formats import (
    activitynet,
    boris,
    elan,
    kinetics,
    label_studio,
    lists,
    something,
    sportscode,
    spreadsheet,
)
from actionbench.datamodules.labels.formats.document import Document, Manifest, scalars
from actionbench.datamodules.labels.settings import override

JSON, XML = (".json", ".boris"), (".xml", ".eaf")
SUFFIXES = (".csv", ".tsv", *workbooks.SUFFIXES, *JSON, *XML)
OLD_WORKBOOKS = (".xls", ".ods", ".numbers", ".xlsb")


def open_manifest(document: Document) -> Manifest:
    suffix = document.file.suffix.lower()
    if suffix in OLD_WORKBOOKS:
        raise document.error(f"{suffix} files are not read. Save it as .xlsx or CSV.")
    if suffix in JSON:
        return _from_json(document)
    if suffix in XML:
        return _from_xml(document)
    return _from_lines(document, _sheet(document) if suffix in workbooks.SUFFIXES else read_lines(document.file))


def _from_json(document: Document) -> Manifest:
    content = document.json()
    if boris.is_project(content):
        return boris.read_project(document, content)
    for module in (label_studio, something, kinetics, activitynet):
        if module.fits(content):
            return module.read(document, content)
    if content and isinstance(content, list) and all(map(_is_flat, content)):
        rows = (Row(document.file, number, scalars(record), "item") for number, record in enumerate(content, 1))
        return Manifest("JSON records", document.table(rows))
    raise document.error(
        "it is not the JSON of Label Studio, BORIS, ActivityNet, Kinetics or Something-Something, or a list of rows."
    )


def _is_flat(record: object) -> bool:
    return isinstance(record, dict) and len(scalars(record)) == len(record)


def _from_xml(document: Document) -> Manifest:
    root = document.xml()
    for module in (elan, sportscode):
        if module.fits(root):
            return module.read(document, root)
    raise document.error(f"it is not the XML of ELAN or Sportscode. Its root is <{root.tag}>.")


def _from_lines(document: Document, lines: list[str]) -> Manifest:
    if len(lines) > 2 * MOST_SAMPLES:
        raise document.error(f"it has {len(lines):,} lines, and a dataset has at most {MOST_SAMPLES:,} samples.")
    for read in (boris.read_table, label_studio.read_table, kinetics.read_table, spreadsheet.read, lists.read):
        if manifest := read(document, lines):
            return manifest
    raise spreadsheet.without_header(document, lines)


def _sheet(document: Document) -> list[str]:
    sheets = workbooks.read_sheets(document.file)
    if (name := document.labelling.setting("sheet")) in sheets:
        return sheets[name]
    filled = [title for title, lines in sheets.items() if any(line.strip(',"\n') for line in lines)]
    fitting = [title for title in filled if spreadsheet.header(document, sheets[title])] or filled
    if name is None and len(fitting) < 2:
        return sheets[fitting[0]] if fitting else []
    cause = f"it has no sheet {name!r}" if name else "several sheets could hold the labels"
    raise document.error(f"{cause}. Pass {' or '.join(override('sheet', title) for title in fitting)}.")
