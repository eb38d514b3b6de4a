"""The user's sentences about each class, for models that read text."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from actionbench.baselines.video.zero_shot import words
from actionbench.datamodules.errors import suggest
from actionbench.datamodules.files.tables import read_table


def read_descriptions(file: Path, classes: Sequence[str] | None = None) -> dict[str, list[str]]:
    """A class may have several rows. Where every class has one, the file may describe further classes too."""
    rows = read_table(file.expanduser(), ["label", "description"], []).rows
    by_words = {words(name): name for name in classes or []} | {name: name for name in classes or []}
    found, unknown = defaultdict(list), []
    for row in rows:
        if name := by_words.get(row["label"]) or by_words.get(words(row["label"])):
            found[name].append(row["description"])
        elif classes is None:
            found[row["label"]].append(row["description"])
        else:
            unknown.append(row)
    if unknown and (lacking := [name for name in classes or [] if name not in found]):
        raise unknown[0].error(f"{unknown[0]['label']!r} is no class. {suggest(unknown[0]['label'], lacking)}")
    return dict(found)
