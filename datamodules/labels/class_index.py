"""UCF101's convention: the train list gives numbers, classInd.txt names them, and the test list has only folders."""

import logging
from collections.abc import Sequence
from pathlib import Path

from actionbench.datamodules.files.tables import Row, Table, read_lines
from actionbench.datamodules.labels.formats import lists
from actionbench.datamodules.labels.formats.document import Manifest

log = logging.getLogger(__name__)

CLASS_INDEX = "classind.txt"


def name_classes(manifests: Sequence[Manifest]) -> None:
    """Give each class one name in all the lists among the manifests."""
    plain = [manifest for manifest in manifests if manifest.kind == lists.KIND]
    rows = [row for manifest in plain if "label" in manifest.table.columns for row in manifest.table.rows]
    if not rows:
        return
    pairs = {(row["label"], lists.folder_of(row["path"])) for row in rows}
    names = _from_index(rows[0].file.parent, pairs)
    if not names and any("label" not in manifest.table.columns for manifest in plain):
        is_one_to_one = len(pairs) == len(dict(pairs)) == len({folder for _, folder in pairs} - {""})
        names = dict(pairs) if is_one_to_one and all(label.isdecimal() for label, _ in pairs) else {}
    classes = {names.get(label, label) for label, _ in pairs}
    for manifest in plain:
        _rename(manifest.table, names, classes)


def _from_index(folder: Path, pairs: set[tuple[str, str]]) -> dict[str, str]:
    """Empty where the lists count in another way, as MMAction2's do beside UCF101's own index."""
    file = next((path for path in folder.glob("*") if path.name.casefold() == CLASS_INDEX), None)
    if not file or not all(label.isdecimal() for label, _ in pairs):
        return {}
    names: dict[str, str] = {}
    for number, line in enumerate(read_lines(file), 1):
        if words := line.split(maxsplit=1):
            if len(words) < 2 or not words[0].isdecimal() or words[0] in names:
                raise Row(file, number, {}).error("expected a number of its own, and then a class's name.")
            names[words[0]] = words[1].strip()
    classes = set(names.values())
    agreeing = [names.get(label) == folder for label, folder in pairs if folder in classes]
    if any(label not in names for label, _ in pairs) or (agreeing and not any(agreeing)):
        log.info("%s is not used, since the lists number their classes in another way.", file)
        return {}
    log.info("The classes are named by %s.", file)
    return names


def _rename(table: Table, names: dict[str, str], classes: set[str]) -> None:
    if "label" in table.columns:
        for row in table.rows:
            row.cells["label"] = names.get(row["label"], row["label"])
    elif not any(row["folder"] in classes for row in table.rows):
        # Folders that are no classes, such as test/, leave the list without labels.
        for row in table.rows:
            row.cells["folder"] = ""
