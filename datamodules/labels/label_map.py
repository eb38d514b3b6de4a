"""`dataset.label_map`, which renames classes, and merges those that get one name."""

from collections.abc import Mapping
from pathlib import Path

import yaml

from actionbench.datamodules.errors import InputError, readable
from actionbench.datamodules.files import workbooks
from actionbench.datamodules.files.names import as_text
from actionbench.datamodules.files.tables import parse_table, read_lines, read_text, report_unused

COLUMNS = ["label", "maps_to"]


def read_label_map(given: str | Mapping[str, str] | None) -> dict[str, str]:
    """From a mapping, its text as typed, a YAML or JSON file of one, or a table of `label` and `maps_to`."""
    if not isinstance(given, str):
        return _checked(given or {}, "dataset.label_map")
    if given.lstrip().startswith("{"):
        return _from_yaml(given, "dataset.label_map")
    file = Path(given).expanduser()
    if file.suffix.lower() in (".yaml", ".yml", ".json"):
        return _from_yaml(read_text(file), str(file))
    is_workbook = file.suffix.lower() in workbooks.SUFFIXES
    lines = next(iter(workbooks.read_sheets(file).values()), []) if is_workbook else read_lines(file)
    table = parse_table(file, lines, COLUMNS, [])
    report_unused(table, COLUMNS)
    mapping: dict[str, str] = {}
    for row in table.rows:
        if mapping.setdefault(row["label"], row["maps_to"]) != row["maps_to"]:
            raise row.error(f"{row['label']!r} is mapped twice.")
    return mapping


def _from_yaml(text: str, place: str) -> dict[str, str]:
    with readable(Path(place)):
        # The nodes hold each name as it was typed, so `no` and `007` stay text.
        document = yaml.compose(text, yaml.BaseLoader)
    pairs = document.value if isinstance(document, yaml.MappingNode) else [(None, None)]
    mapping: dict[str, str] = {}
    for label, name in pairs:
        if not isinstance(label, yaml.ScalarNode) or not isinstance(name, yaml.ScalarNode):
            raise InputError(f"{place}: expected one class for each label, as in {{layup: shot, dunk: shot}}.")
        is_null = not name.style and name.value in ("null", "~")
        if mapping.setdefault(label.value, "" if is_null else name.value) != name.value and not is_null:
            raise InputError(f"{place}: {label.value!r} is mapped twice.")
    return _checked(mapping, place)


def _checked(mapping: Mapping[str, str], place: str) -> dict[str, str]:
    if empty := [label for label, name in mapping.items() if not name.strip()]:
        raise InputError(
            f"{place}: {empty[0]!r} is mapped to nothing. Write `label: class`, with the space. "
            "To leave classes out, name the others in dataset.classes."
        )
    return {as_text(label): as_text(name) for label, name in mapping.items()}
