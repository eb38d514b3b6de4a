"""Open any kind of pose file, and hand out its actors in upright coordinates."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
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
from actionbench.datamodules.skeleton.finding import find_recordings
from actionbench.datamodules.skeleton.formats import arrays, ntu, openpose, pyskl, tracking
from actionbench.datamodules.skeleton.identities import change_places, follow
from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.poses import Poses, is_seen
from actionbench.datamodules.skeleton.release import until_release

# Files that hold one recording.
FORMATS: dict[str, Callable[[Path, Layout], np.ndarray]] = {
    ".json": openpose.read,
    ".mat": arrays.read_mat,
    ".npy": arrays.read_npy,
    ".npz": arrays.read_npz,
    ".skeleton": ntu.read,
}


@dataclass(frozen=True)
class PoseReader(Reader):
    layout: Layout
    fps: Annotated[float, Field(gt=0, lt=1e5)] = 30.0
    people: Annotated[int, Field(ge=1, le=32)] = 1
    until_release: bool = False  # For shots, so that no model sees how the player reacts.

    @property
    def summaries(self) -> list[View]:
        return [PoseSummary(reader=self)]

    def find(self, root: Path) -> list[Path]:
        return find_recordings(root, FORMATS, self.layout)

    def timeline(self, path: Path) -> Ticks:
        with readable(path):
            bodies = arrays.as_bodies(self._open(path, [Source(path)])(""), self.layout)
        return Ticks(bodies.shape[1], self.fps)

    def units(self, whole: Source, trained_on: Durations) -> list[tuple[Source, tuple[float, float]]] | None:
        """However long a shot's file is, it holds one shot."""
        span = whole.start or 0, whole.end or self.timeline(whole.path).duration
        return [(whole, span)] if self.until_release else None

    def extent(self, source: Source) -> tuple[str, float, float]:
        return tracking.extent(source.part) if _is_window(source) else super().extent(source)

    def mismatch(self, other: "PoseReader") -> str:
        ours, theirs = ((list(r.layout.numbers), r.layout.dimensions, r.people) for r in (self, other))
        return "" if ours == theirs else "joints, dimensions or numbers of people"

    def read(self, sources: Sequence[Source], views: Sequence[Any]) -> Iterator[tuple[Source, list[Any] | InputError]]:
        path = sources[0].path
        with readable(path):
            bodies_of = self._open(path, sources)
        for source in sources:
            try:
                with readable(path, source.part):
                    poses = self._poses(bodies_of(source.part), source)
            except InputError as error:
                yield source, error
            else:
                yield source, [poses] * len(views)

    def from_array(self, array: np.ndarray, rate: float | None, views: Sequence[Any]) -> list[Poses]:
        """([people,] frames, joints, coordinates), as a .npy file of this layout holds them."""
        return [replace(self, fps=rate or self.fps)._poses(array, Source(Path()))] * len(views)

    def _open(self, path: Path, sources: Sequence[Source]) -> Callable[[str], np.ndarray]:
        """A function from a part's name to its bodies."""
        suffix = path.suffix.lower()
        if sources[0].part:
            return tracking.reader(path, sources, self.layout) if _is_window(sources[0]) else pyskl.reader(path)
        if not path.is_dir() and suffix not in FORMATS:
            path.stat()
            raise ValueError(f"a pose file ends in one of {', '.join(FORMATS)}")
        bodies = FORMATS[".json" if path.is_dir() else suffix](path, self.layout)
        return lambda _: bodies

    def _poses(self, bodies: np.ndarray, source: Source) -> Poses:
        bodies = arrays.as_bodies(bodies, self.layout)
        span = segment(source, Ticks(bodies.shape[1], self.fps)) if bodies.shape[1] else range(0)
        bodies = self.layout.upright(bodies[:, span.start : span.stop])
        if not is_seen(bodies).any():
            raise ValueError("no frame shows a body")
        has_ids = source.path.suffix.lower() == ".skeleton"
        if not has_ids and change_places(bodies):
            bodies = follow(bodies)
        actors, dropped = choose_actors(bodies, self.people, self.layout)
        actors.flags.writeable = False  # Several views share them.
        poses = Poses(actors, self.fps, dropped)
        return until_release(poses, self.layout) if self.until_release else poses


def _is_window(source: Source) -> bool:
    """Whether it is an event's frames in a tracking table."""
    return bool(source.part) and source.path.suffix.lower() not in pyskl.SUFFIXES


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
