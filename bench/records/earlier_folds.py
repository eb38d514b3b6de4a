"""Notice that a results folder holds folds for an earlier state of a dataset, and say how to keep them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from actionbench.bench.config.settings import Settings
from actionbench.bench.data.splits.extension import can_extend, moved
from actionbench.bench.data.splits.files import SavedFolds, extend_override, file_name, read_saved
from actionbench.bench.data.splits.folds import Folds, roles_digest
from actionbench.bench.records.record import RECORD
from actionbench.bench.records.schema import FitMetadata, RunSpec
from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.names import slug


def extension_advice(catalog: Catalog, settings: Settings, folds: Folds) -> str:
    """The override that keeps the latest earlier folds, if these move samples. Folds with results come first."""
    name, protocol = settings.dataset.name, settings.protocol
    if protocol.folds_file or not can_extend(protocol):
        return ""
    own = file_name(name, protocol.name, catalog, folds)
    since = _written(protocol.extend) if protocol.extend else 0
    found = (settings.results_dir / "folds").glob(f"{slug(name, protocol.name)}-*.csv")
    if not (files := [file for file in found if file.name != own and _written(file) > since]):
        return ""
    data_of = {spec.split.digest: spec.data.digest for spec in _specs(settings.results_dir, name)}
    has_fixed_count = bool({"folds", "repeats"} & (protocol.model_extra or {}).keys())

    earlier = None
    for saved in _readable(sorted(files, key=_written, reverse=True)):
        data = data_of.get(roles_digest(saved.table))
        has_changed = saved.ids != catalog.ids or data not in (None, catalog.digest)
        if has_changed and (len(saved.table) == len(folds) or not has_fixed_count):
            earlier = saved if data or not earlier else earlier
            if data:
                break
    if not earlier or not (count := len(moved(earlier, catalog, folds))):
        return ""
    return (
        f"{name} has changed since {earlier.path.name} was made, and these folds give {count:,} of its samples "
        f"another role. To keep them where they were, pass: {extend_override(earlier.path)}"
    )


def _written(file: Path) -> int:
    return file.stat().st_mtime_ns


def _readable(files: list[Path]) -> Iterator[SavedFolds]:
    for file in files:
        with suppress(InputError):
            yield read_saved(file)


def _specs(results_dir: Path, dataset: str) -> Iterator[RunSpec]:
    for file in results_dir.glob(f"records/{slug(dataset)}-*/{RECORD}"):
        with suppress(OSError, ValueError):  # The leaderboard reports damaged records.
            yield FitMetadata.read(file).spec
