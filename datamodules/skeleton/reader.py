"""Open any kind of pose file, and hand out its actors in upright coordinates."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from actionbench.datamodules.base.reader import Durations, Reader, segment
from actionbench.datamodules.base.sequences import Ticks, summary
from actionbench.datamodules.base.view import View
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError, readable
from actionbench.datamodules.skeleton.bodies import choose_actors
from actionbench.datamodules.skeleton.description import described
from actionbench.datamodules.skeleton.finding import find_recordings
from actionbench.datamodules.skeleton.formats import arrays, deeplabcut, tracking
from actionbench.datamodules.skeleton.formats.confidence import LastColumn
from actionbench.datamodules.skeleton.formats.opening import is_window, open_recordings, parts_of
from actionbench.datamodules.skeleton.formats.recording import Recording
from actionbench.datamodules.skeleton.identities import change_places, follow
from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.poses import Poses, is_seen
from actionbench.datamodules.skeleton.release import until_release

RATE_TOLERANCE = 0.05  # A camera's times wander about its rate.
MOST_DESCRIBED = 20


@dataclass(frozen=True)
class PoseReader(Reader):
    layout: Layout
    fps: Annotated[float, Field(gt=0, lt=1e5)] = 30.0  # Of files that state no rate.
    people: Annotated[int, Field(ge=1, le=32)] = 1
    until_release: bool = False  # For shots, so that no model sees how the player reacts.
    last_column: LastColumn = None  # Of arrays whose values leave that open.
    is_fps_given: Annotated[bool, Field(exclude=True)] = field(default=False, compare=False, repr=False)

    @property
    def summaries(self) -> list[View]:
        return [PoseSummary(reader=self)]

    def find(self, root: Path) -> list[Path]:
        return find_recordings(root, self.layout)

    def files(self, path: Path) -> list[Path]:
        return [path, *filter(None, [deeplabcut.meta_file(path)])]

    def timeline(self, path: Path) -> Ticks:
        with readable(path):
            return self._ticks(self._checked(open_recordings([Source(path)], self.layout)("")))

    def timelines(self, path: Path) -> Mapping[str, Ticks]:
        with readable(path):
            if not (parts := parts_of(path)):
                return {"": self.timeline(path)}
            recording_of = open_recordings([Source(path, part=parts[0])], self.layout)
            recordings = ((part, recording_of(part)) for part in parts)
            # Unchecked, so that a faulty clip is named when it is read, and the others are labelled.
            return {part: Ticks(found.joints.shape[-3], found.fps or self.fps) for part, found in recordings}

    def units(self, whole: Source, trained_on: Durations) -> list[tuple[Source, tuple[float, float]]] | None:
        """However long a shot's file is, it holds one shot."""
        if not self.until_release:
            return None
        return [(whole, (whole.start or 0, whole.end or self.timelines(whole.path)[whole.part].duration))]

    def extent(self, source: Source) -> tuple[str, float, float]:
        return tracking.extent(source.part) if is_window(source) else super().extent(source)

    def mismatch(self, other: PoseReader) -> str:
        ours, theirs = ((list(r.layout.numbers), r.layout.dimensions, r.people) for r in (self, other))
        return "" if ours == theirs else "joints, dimensions or numbers of people"

    def columns(self, sources: Sequence[Source]) -> list[tuple[Path, str, str]]:
        """Of a few files from all over the dataset, each that is read in another way than those before."""
        files = list({source.path: source for source in sources if not is_window(source)}.values())
        by_suffix = {source.path.suffix: source for source in reversed(files)}
        ways: dict[tuple[tuple[str, str], ...], Path] = {}
        some = dict.fromkeys([*files[:: 1 + len(files) // MOST_DESCRIBED], *by_suffix.values()])
        for source, recording in self._opened(some):
            ways.setdefault(tuple(described(recording, self.layout, self.fps)), source.path)
        return [(path, *row) for rows, path in ways.items() for row in rows]

    def refuse_unused_fps(self, sources: Sequence[Source]) -> None:
        """Refuse a `dataset.fps` that every file contradicts. As a rule, the first file settles it."""
        if not self.is_fps_given or any(source.part for source in sources):
            return
        contradiction = ""
        for source, recording in self._opened({source.path: source for source in sources}.values()):
            if not recording.fps or abs(recording.fps / self.fps - 1) <= RATE_TOLERANCE:
                return
            contradiction = contradiction or f"{source.path} states {recording.fps:.4g} frames a second"
        if contradiction:
            raise InputError(
                f"{contradiction}, against dataset.fps={self.fps:g}. Leave that out, to use the files' own."
            )

    def read(self, sources: Sequence[Source], views: Sequence[Any]) -> Iterator[tuple[Source, list[Any] | InputError]]:
        path = sources[0].path
        with readable(path):
            recording_of = open_recordings(sources, self.layout)
        checked = lru_cache(1)(lambda part: self._checked(recording_of(part)))  # Once for all segments of a file.
        for source in sources:
            try:
                with readable(path, source.part):
                    poses = self._poses(checked(source.part), source)
            except InputError as error:
                yield source, error
            else:
                yield source, [poses] * len(views)

    def from_array(self, array: np.ndarray, rate: float | None, views: Sequence[Any]) -> list[Poses]:
        """([people,] frames, joints, coordinates), as a .npy file of this layout holds them."""
        recording = Recording(arrays.people_first(array), "an array", fps=rate)
        return [self._poses(self._checked(recording), Source(Path()))] * len(views)

    def _opened(self, sources: Iterable[Source]) -> Iterator[tuple[Source, Recording]]:
        """Those that open. The others are reported when the dataset is read."""
        for source in sources:
            with suppress(InputError), readable(source.path):
                yield source, open_recordings([source], self.layout)(source.part)

    def _checked(self, recording: Recording) -> Recording:
        """With (people, frames, joints, coordinates), and each person in one place."""
        bodies = arrays.as_bodies(recording.joints, self.layout, "z" if recording.axes else self.last_column)
        return replace(recording, joints=follow(bodies) if recording.order == "any" else bodies)

    def _ticks(self, recording: Recording) -> Ticks:
        return Ticks(recording.joints.shape[1], recording.fps or self.fps)

    def _poses(self, recording: Recording, source: Source) -> Poses:
        ticks = self._ticks(recording)
        span = segment(source, ticks) if ticks.count else range(0)
        bodies = self.layout.upright(recording.joints[:, span.start : span.stop])
        if not is_seen(bodies).any():
            raise ValueError("no frame shows a body")
        if recording.order != "tracked" and change_places(bodies):
            bodies = follow(bodies)
        actors, dropped = choose_actors(bodies, self.people, self.layout)
        actors.flags.writeable = False  # Several views share them.
        poses = Poses(actors, ticks.rate, dropped)
        return until_release(poses, self.layout) if self.until_release else poses


@dataclass(frozen=True, kw_only=True)
class PoseView(View):
    """Subclass it as a frozen dataclass, and give it `compute(poses)`.

    Attributes:
        reader: The dataset's reader, which is handed in. Its `layout` names the joints.
    """

    modality: ClassVar[str] = "skeleton"

    reader: PoseReader

    def blank(self) -> Poses:
        layout = self.reader.layout
        steps = np.random.default_rng(0).normal(size=(self.reader.people, 60, len(layout.joints), layout.dimensions))
        return Poses((20 * steps[:, :1] + steps.cumsum(axis=1)).astype(np.float32), self.reader.fps)


@dataclass(frozen=True, kw_only=True)
class PoseSummary(PoseView):
    is_summary: ClassVar[bool] = True

    def compute(self, poses: Poses) -> np.ndarray:
        actor = poses.joints[0]
        seen = is_seen(actor)
        repairs = {
            "bodies dropped": poses.dropped_bodies,
            "frames without a body": (~seen).sum(),
            "missing joints filled": np.isnan(actor[seen, :, 0]).sum(),
        }
        return summary(poses.duration, actor, repairs)
