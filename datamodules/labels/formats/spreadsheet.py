"""A table that someone typed, with a header in our names, in other common ones, or in those of `dataset.columns`."""

import re

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.tables import Header, no_header, plain_name, possible_headers, table_below
from actionbench.datamodules.labels.formats.document import Document, Manifest
from actionbench.datamodules.labels.manifest_columns import OWN_NAMES, candidates
from actionbench.datamodules.labels.settings import override

FILE_NAME = re.compile(r".+\.([A-Za-z]\w{1,4}|3gp)")


def header(document: Document, lines: list[str]) -> Header | None:
    given = document.labelling.setting("columns").named
    heads = list(possible_headers(lines, [*OWN_NAMES, *given.values()]))

    def names(ours: str, columns: list[str]) -> bool:
        return given.get(ours) in columns or ours in columns or bool(candidates(ours, columns))

    def fits(columns: list[str]) -> bool:
        return names("path", columns) and (names("label", columns) or "upper" in columns)

    # A title may be one word such as Video, so a line that names less counts only if no other names more.
    fitting = [head for head in heads if fits(head[2])]
    fitting += [head for head in heads if given.get("path", "path") in head[2]]
    if document.split == "test":
        fitting += [head for head in heads if not head[0] and names("path", head[2]) and not _has_file(head)]
    return next(iter(fitting), None)


def read(document: Document, lines: list[str]) -> Manifest | None:
    if not (head := header(document, lines)):
        return None
    given, columns = document.labelling.setting("columns").named, head[2]
    paths = [name for name in (given.get("path"), "path") if name in columns] or candidates("path", columns)
    unique = [*OWN_NAMES, *given.values(), *paths, *candidates("label", columns) * ("label" not in columns)]
    return Manifest("table", table_below(document.file, lines, head, paths[:1], unique))


def without_header(document: Document, lines: list[str]) -> InputError:
    """Offers the likeliest columns: the one above a file's name, and the first other one above a word."""
    error, heads = no_header(document.file, lines, ["path", "label"]), list(possible_headers(lines, []))
    for number, separator, columns in sorted(heads, key=lambda head: (head[0], -len(head[2]))):
        below = next((cells for n, s, cells in heads if n > number and s == separator and any(cells)), [])
        cells = {column: cell for column, cell in zip(columns, below, strict=False) if column}
        if len(cells) > 1 and not _has_file((number, separator, columns)):
            path = max(
                cells, key=lambda name: (bool(FILE_NAME.fullmatch(cells[name])), document.recordings.has(cells[name]))
            )
            others = [name for name in cells if name != path]
            label = max(others, key=lambda name: (bool(candidates("label", [name])), cells[name][:1].isalpha()))
            given = document.labelling.setting("columns").named.values()
            absent = [name for name in given if plain_name(name) not in map(plain_name, columns)]
            lacks = f" It has no column {absent[0]!r}." if absent else ""
            advice = f"{override('columns.path', path)} {override('columns.label', label)}"
            return InputError(f"{error}{lacks} Say which columns they are, as in: {advice}")
    return error


def _has_file(head: Header) -> bool:
    return any(FILE_NAME.fullmatch(cell) for cell in head[2])
