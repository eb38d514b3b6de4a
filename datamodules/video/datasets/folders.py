"""What every layout of video files shares."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.finding import find_files
from actionbench.datamodules.video.finding import find_recordings

SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".divx", ".dv", ".flv", ".gif", ".h264", ".hevc", ".m2ts", ".m4v", ".mjpeg", ".mkv"),
    *(".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
}
OFFICIAL_SPLITS = (1, 2, 3)

Split = int | Literal["all"]


def find_videos(root: Path) -> list[Path]:
    return find_recordings(root, SUFFIXES)


def video_sample(root: Path, path: Path, label: str, group: str = "", split: str = "") -> Sample:
    return Sample(path.relative_to(root).as_posix(), label, {"video": Source(path)}, group, split)


def with_sides(samples: Iterable[Sample], split: Split, read: Callable[[int], Mapping[str, str]]) -> list[Sample]:
    """`read` gives the sides of one official split, by the stem of each file."""
    lists = {number: read(number) for number in (OFFICIAL_SPLITS if split == "all" else [split])}
    if split == "all" and (missing := [number for number, sides in lists.items() if not sides]):
        raise InputError(
            f"dataset.split=all needs the official lists, and those of split {missing[0]} were not found. "
            "Pass their folder as dataset.splits_dir."
        )

    def placed(sample: Sample) -> Sample:
        sides = tuple(one.get(sample.sources["video"].path.stem, "") for one in lists.values())
        return replace(sample, split=sides[0], sides=sides if split == "all" else ())

    return list(map(placed, samples))


def find_split_files(root: Path, splits_dir: Path | None, usual_folders: list[str], ending: str) -> list[Path]:
    """Official split files come as their own download, which people unpack inside or beside the videos."""
    places = [splits_dir] if splits_dir else [root, *(root.parent / name for name in usual_folders)]
    for place in places:
        if place.is_dir() and (found := [f for f in find_files(place, {".txt"}) if f.name.endswith(ending)]):
            return found
    if splits_dir:
        raise InputError(f"{splits_dir} holds no split files that end in {ending}.")
    return []
