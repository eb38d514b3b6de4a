"""A results folder: records that appear whole or not at all, failures, and work in progress."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from actionbench.bench.models.saved import MODEL
from actionbench.bench.records.record import RECORD, Record
from actionbench.bench.records.schema import Failure, Fold, Ranking, RunSpec
from actionbench.datamodules.files.finding import find_files
from actionbench.datamodules.files.outputs import refuse_unless_opening
from actionbench.datamodules.files.writing import sync, write_text

log = logging.getLogger(__name__)

RANKING = "ranking.json"


@dataclass(frozen=True)
class ResultsFolder:
    root: Path

    def place(self, spec: RunSpec, fold: Fold) -> Path:
        return self.root / ("models" if fold == "final" else "records") / spec.name(fold)

    def has(self, spec: RunSpec, fold: Fold) -> bool:
        place = self.place(spec, fold)
        try:
            return (place / MODEL).exists() if fold == "final" else bool(Record.read(place))
        except OSError, ValueError:
            return False

    def lock(self, name: str) -> FileLock:
        return FileLock(self.root / ".work" / f"{name}.lock")

    def scratch(self, spec: RunSpec, fold: Fold) -> Path:
        """A stable place for checkpoints, so that a rerun or a requeued job finds them."""
        folder = self.root / ".work" / spec.name(fold)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @contextmanager
    def publishing(self, spec: RunSpec, fold: Fold) -> Iterator[Path]:
        """Yield an empty folder that becomes the record in one rename. The caller holds the record's lock."""
        scratch, place = self.scratch(spec, fold), self.place(spec, fold)
        draft = scratch / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        yield draft
        for file in filter(Path.is_file, draft.rglob("*")):
            sync(file)
        place.parent.mkdir(exist_ok=True)
        if place.exists():
            place.rename(self.root / ".work" / f"damaged-{place.name}-{uuid4().hex[:8]}")
        draft.rename(place)
        shutil.rmtree(scratch)

    def rank_by(self) -> str:
        """The score that was last chosen for this folder's tables."""
        with suppress(OSError, ValueError):
            return Ranking.read(self.root / RANKING).rank_by
        return "auto"

    def set_rank_by(self, score: str) -> None:
        refuse_unless_opening({self.root / RANKING: r'\{\s*"format_version": \d+,\s*"rank_by"'})
        write_text(self.root / RANKING, Ranking(rank_by=score).text())

    def add_failure(self, failure: Failure) -> None:
        write_text(self._failure_file(failure.spec, failure.fold), failure.text())

    def forget_failure(self, spec: RunSpec, fold: Fold) -> None:
        self._failure_file(spec, fold).unlink(missing_ok=True)

    def failure(self, spec: RunSpec, fold: Fold) -> Failure | None:
        file = self._failure_file(spec, fold)
        return Failure.read(file) if file.exists() else None

    def read(self) -> tuple[list[Record], list[Failure]]:
        found = [one for _, one in self.contents()]
        return [one for one in found if isinstance(one, Record)], [one for one in found if isinstance(one, Failure)]

    def contents(self) -> Iterator[tuple[Path, Record | Failure]]:
        """Everything below the root and where it lies, so that folders merge by copying one into another."""
        for file in find_files(self.root, {".json"}):
            try:
                if file.name == RECORD:
                    yield file.parent, Record.read(file.parent)
                elif file.parent.name == "failures":
                    yield file, Failure.read(file)
            except (OSError, ValueError) as error:
                log.warning("%s is damaged and left out: %s", file.parent, str(error).splitlines()[0])

    def _failure_file(self, spec: RunSpec, fold: Fold) -> Path:
        # Not named by source, so that a repaired model clears its own failure.
        return self.root / "failures" / f"{spec.name(fold, 'source', 'ablation_source')}.json"
