"""The further columns of a record's test samples. They name no record, so they are rewritten in place."""

from contextlib import suppress
from pathlib import Path

from actionbench.bench.data.info import DatasetInfo
from actionbench.bench.data.slices import slice_columns
from actionbench.bench.records.record import RECORD, Record
from actionbench.bench.records.schema import FitMetadata
from actionbench.bench.stored import Stored
from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.files.digests import digest
from actionbench.datamodules.files.finding import find_files
from actionbench.datamodules.files.writing import write_text

SLICES = "slices.json"


class Slices(Stored):
    digest: str  # Of the whole dataset's columns, which shows without the predictions whether these are current.
    sample_ids: list[str]
    columns: dict[str, list[str]]  # A value for each of those samples.


def read_slices(folder: Path) -> Slices | None:
    """A damaged file counts as none, and the next run writes it again."""
    with suppress(OSError, ValueError):
        slices = Slices.read(folder / SLICES)
        if all(len(values) == len(slices.sample_ids) for values in slices.columns.values()):
            return slices
    return None


def refresh_slices(results_dir: Path, data: DatasetInfo, catalog: Catalog) -> None:
    """In every record of this data, so that rows which were not run again agree with those that were."""
    columns = slice_columns(catalog)
    current, position = digest(list(columns.items())), {name: i for i, name in enumerate(catalog.ids)}
    for file in find_files(results_dir, {".json"}) if results_dir.is_dir() else []:
        if file.name != (RECORD if columns else SLICES):
            continue
        folder = file.parent
        try:
            is_current = (stored := read_slices(folder)) and stored.digest == current
            if is_current or not _is_same(data, FitMetadata.read(folder / RECORD).spec.data):
                continue
            tested = list(dict.fromkeys(Record.read(folder).predictions["sample_id"]))
            values = {name: [column[position[sample]] for sample in tested] for name, column in columns.items()}
        except OSError, ValueError, KeyError:
            continue  # The leaderboard reports damaged records.
        if columns:
            write_text(folder / SLICES, Slices(digest=current, sample_ids=tested, columns=values).text())
        else:
            (folder / SLICES).unlink(missing_ok=True)


def _is_same(data: DatasetInfo, other: DatasetInfo) -> bool:
    same_content = all(data.content.get(name, content) == content for name, content in other.content.items())
    return same_content and (data.name, data.digest) == (other.name, other.digest)
