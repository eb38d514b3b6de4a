"""What each modality provides to open its files."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from actionbench.datamodules.base.identity import Keyed
from actionbench.datamodules.base.view import View
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError

# A segment is cut at its recording's end. One that overshoots by more than both of these is in other units.
OVERSHOOT_SECONDS, OVERSHOOT_LENGTHS = 1.0, 2
PAST_THE_END = "runs past the recording's end"


class Timeline(Protocol):
    @property
    def duration(self) -> float: ...

    def span(self, start: float | None, end: float | None) -> range:
        """The frames whose time lies in [start, end)."""


@dataclass(frozen=True)
class Durations:
    """The seconds of the median and of the longest sample that a model was trained on."""

    typical: float
    longest: float
    single_actions: bool = False  # The dataset says that each sample is one whole action.


@dataclass(frozen=True)
class Reader(Keyed, ABC):
    """Opens the files of one modality. Its fields are the dataset's settings of the same names."""

    @property
    @abstractmethod
    def summaries(self) -> list[View]:
        """What every sample gets, which finds broken files. The first has a field `seconds`, and may count repairs."""

    @abstractmethod
    def find(self, root: Path) -> list[Path]:
        """The recordings below a folder."""

    @abstractmethod
    def timeline(self, path: Path) -> Timeline: ...

    def timelines(self, path: Path) -> Mapping[str, Timeline]:
        """Of each recording in a file, by its part."""
        return {"": self.timeline(path)}

    @abstractmethod
    def read(self, sources: Sequence[Source], views: Sequence[Any]) -> Iterator[tuple[Source, list[Any] | InputError]]:
        """Read sources that share a file in one pass, giving each a recording per view or its own error.

        A fault of the whole file is raised.
        """

    @abstractmethod
    def from_array(self, array: np.ndarray, rate: float | None, views: Sequence[Any]) -> list[Any]:
        """A recording per view from one in memory, with `rate` frames or rows a second. Raises ValueError."""

    def stretches(self, timeline: Any) -> list[list[float]]:
        """The start and end in seconds of each part of a recording that long gaps interrupt."""
        return []

    def extent(self, source: Source) -> tuple[str, float, float]:
        """Which of its file's recordings a source is cut from, and its start and end there. The end is not included."""
        return source.part, source.start or 0, source.end or math.inf

    def mismatch(self, other: Any) -> str:
        """What keeps a model that was trained with this reader from taking the other's recordings."""
        return ""

    def suited_to(self, sources: Iterable[Source]) -> Reader:
        """The reader for a dataset of these sources: with what they tell, and without what all of them lack."""
        return self

    @property
    def is_settled(self) -> bool:
        """Whether the settings say all that a view may ask of it, and leave nothing to the files."""
        return True

    @property
    def offers(self) -> set[str]:
        """What its recordings have that a view may need, in words."""
        return set()

    def files(self, path: Path) -> list[Path]:
        """All files of the recording that this one is part of. The first names the recording."""
        return [path]

    def columns(self, sources: Sequence[Source]) -> list[tuple[Path, str, str]]:
        """For one file of each layout, each of its columns and how that is read."""
        return []

    def rows(self, whole: Source, trained_on: Durations) -> dict[int, Source]:
        """Where a new file is a matrix of samples: each of them, by its number."""
        return {}

    def units(self, whole: Source, trained_on: Durations) -> list[tuple[Source, tuple[float, float]]] | None:
        """Where a modality can tell: each single action of a long recording, as what to label and when it happens."""
        return None


def segment(source: Source, timeline: Timeline) -> range:
    named = f"{source.path}: the segment {source.start or 0:g}-{source.end or timeline.duration:g} s"
    latest_end = timeline.duration + max(OVERSHOOT_SECONDS, OVERSHOOT_LENGTHS * timeline.duration)
    if (source.start or 0) >= timeline.duration or (source.end or 0) > latest_end:
        raise InputError(f"{named} {PAST_THE_END} at {timeline.duration:.2f} s. Times are seconds")
    if not (span := timeline.span(source.start, source.end)):
        raise InputError(f"{named} holds no frame")
    return span
