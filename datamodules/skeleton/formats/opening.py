"""Pick a pose file's format by its name."""

from collections.abc import Callable, Sequence
from pathlib import Path

from actionbench.datamodules.catalog import Source
from actionbench.datamodules.skeleton.formats import arrays, json_files, ntu, pyskl, stgcn, tables, tracking
from actionbench.datamodules.skeleton.formats.recording import Recording
from actionbench.datamodules.skeleton.layout import Layout

# Files that hold one recording.
FORMATS: dict[str, Callable[[Path, Layout], Recording]] = {
    ".json": json_files.read,
    ".mat": lambda path, layout: Recording(arrays.read_mat(path, layout), "a MATLAB array"),
    ".npy": arrays.read_npy,
    ".npz": arrays.read_npz,
    ".skeleton": lambda path, layout: Recording(ntu.read(path, layout), "NTU's text", "x, y, z", order="tracked"),
    **dict.fromkeys(pyskl.SUFFIXES, arrays.read_pickle),
    **dict.fromkeys(tables.SUFFIXES, tables.read),
}


def open_recordings(sources: Sequence[Source], layout: Layout) -> Callable[[str], Recording]:
    """A function from a part's name to its recording, for sources that share a file."""
    path = sources[0].path
    suffix = ".json" if path.is_dir() else path.suffix.lower()
    if is_window(sources[0]):
        joints_of = tracking.reader(path, sources, layout)
        return lambda part: Recording(joints_of(part), "a tracking table", ", ".join("xyz"[: layout.dimensions]))
    if sources[0].part:
        return stgcn.reader(path) if suffix == ".npy" else pyskl.reader(path)
    if suffix not in FORMATS:
        path.stat()
        advice = ". Have DeepLabCut write its CSV, with save_as_csv=True" * (suffix == ".h5" and "DLC" in path.stem)
        raise ValueError(f"a pose file ends in one of {', '.join(FORMATS)}{advice}")
    recording = FORMATS[suffix](path, layout)
    return lambda _: recording


def parts_of(path: Path) -> list[str]:
    """The clips of a file that holds a whole set. Empty for any other."""
    if stgcn.holds_many(path):
        return [part for part, _ in stgcn.clips(path)]
    return pyskl.names_of_many(path) if path.suffix.lower() in pyskl.SUFFIXES else []


def is_window(source: Source) -> bool:
    """Whether it is an event's frames in a tracking table."""
    return bool(source.part) and source.path.suffix.lower() not in (*pyskl.SUFFIXES, ".npy")
