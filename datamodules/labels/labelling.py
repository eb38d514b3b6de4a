"""One reading of a dataset's labels: the user's settings go in, and what was found comes out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from actionbench.datamodules.base.reader import Reader
from actionbench.datamodules.errors import InputError, suggest
from actionbench.datamodules.labels.settings import LabelSettings


@dataclass(frozen=True)
class ColumnUse:
    """How a manifest was read: each column's name, use and first value."""

    file: Path
    kind: str
    columns: list[tuple[str, str, str]]


@dataclass(frozen=True)
class BadRow:
    place: str
    label: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


class Labelling:
    """A dataset's function gets this as `labelling`, and hands it to `list_user_samples`."""

    def __init__(
        self,
        settings: LabelSettings | None = None,
        readers: Mapping[str, Reader] | None = None,
        label_map: Mapping[str, str] | None = None,
        classes: Collection[str] = (),
    ) -> None:
        self.readers = readers or {}
        self.column_uses: list[ColumnUse] = []
        self.bad_rows: list[BadRow] = []
        self.tiers: set[str] = set()  # Those that some file has.
        self.unit_advice = ""  # The overrides to try if its segments lie beyond their recordings.
        self._settings, self._label_map, self._classes = settings or LabelSettings(), label_map or {}, set(classes)
        self._consulted: set[str] = set()
        self._labels: set[str] = set()

    def setting(self, name: str) -> Any:
        self._consulted.add(name)
        return getattr(self._settings, name)

    def class_of(self, label: str) -> str:
        self._labels.add(label)
        return self._label_map.get(label, label)

    def keeps(self, label: str) -> bool:
        return self.class_of(label) in self._classes or not self._classes

    def refuse_unused(self) -> None:
        """A setting that nothing asked for, or a name that nothing has, is a mistake."""
        for name, default in LabelSettings():
            if name not in self._consulted and getattr(self._settings, name) != default:
                raise InputError(f"dataset.{name} is set, but does not apply to the labels of this dataset.")
        for setting, names, known in (
            ("tiers", self._settings.tiers, self.tiers),
            ("label_map", self._label_map, self._labels),
        ):
            if unknown := [name for name in names if name not in known]:
                raise InputError(f"dataset.{setting}: the labels have no {unknown[0]!r}. {suggest(unknown[0], known)}")
