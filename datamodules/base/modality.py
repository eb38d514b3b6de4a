"""All that differs between video, skeletons and wearables, behind one object each."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, ClassVar

import cv2
import numpy as np

from actionbench.datamodules.base.reader import Reader
from actionbench.datamodules.base.view import View
from actionbench.datamodules.caching.cache import Progress, ViewCache
from actionbench.datamodules.catalog import Source

STRIP_FRAMES, STRIP_SIZE = 3, 112
ANIMATED_FRAMES, ANIMATED_SIZE = 40, 160

Pairs = list[tuple[int, int]]


class Modality(ABC):
    name: ClassVar[str]
    reader_type: ClassVar[type[Reader]]
    sheet: ClassVar[str]  # What `actionbench check` names its pictures.
    corruptions: ClassVar[Mapping[str, int]] = {}  # How many levels each has.

    def reader_settings(self, dataset: Mapping[str, Any]) -> dict[str, Any] | None:
        """Those of a dataset's settings that the reader takes, or None if they do not say how to read its files."""
        return {field.name: dataset[field.name] for field in fields(self.reader_type) if field.name in dataset}

    def transfer_reader(self, trained_with: Reader, target: Reader) -> Reader:
        """The reader that opens another dataset's files for a trained model."""
        return target

    def duplicates(self, sources: Sequence[Source], reader: Reader, cache: ViewCache, progress: Progress) -> Pairs:
        """Pairs of positions, found from the cached summaries. They depend on the files' content alone."""
        marks = cache.rows(reader, reader.summaries[0], sources)(np.arange(len(sources)))["mark"].tolist()
        return equal_pairs(mark.hex() if any(mark) else s.key for mark, s in zip(marks, sources, strict=True))

    def corrupted(self, view: Any, corruption: str, level: int) -> View:
        """The view, computed from recordings that have one of `corruptions`."""
        return view

    @abstractmethod
    def strip(self, reader: Any, typical_seconds: float) -> View:
        """A sample as one RGB picture."""

    def animation(self, reader: Any) -> View | None:
        """A sample as RGB frames, where its file cannot simply be played."""
        return None

    def key_frame(self, view: Any) -> View | None:
        """A picture of the moment that a model with this view judges, if there is one."""
        return None


def equal_pairs(names: Iterable[str]) -> Pairs:
    """Each position whose name occurs earlier, paired with the first of that name."""
    first: dict[str, int] = {}
    pairs = ((first.setdefault(name, position), position) for position, name in enumerate(names))
    return [(one, other) for one, other in pairs if one != other]


def write_caption(picture: np.ndarray, text: str, place: tuple[int, int], scale: float = 0.5) -> None:
    cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, scale, (0, 0, 0), 1, cv2.LINE_AA)
