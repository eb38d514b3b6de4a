"""What every layout of video files shares."""

from pathlib import Path

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.finding import find_files, find_samples

SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".divx", ".dv", ".flv", ".gif", ".h264", ".hevc", ".m2ts", ".m4v", ".mjpeg", ".mkv"),
    *(".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
}


def find_videos(root: Path) -> list[Path]:
    return find_samples(root, SUFFIXES, "video")


def video_sample(root: Path, path: Path, label: str, group: str = "", split: str = "") -> Sample:
    return Sample(path.relative_to(root).as_posix(), label, {"video": Source(path)}, group, split)


def find_split_files(root: Path, splits_dir: Path | None, usual_folders: list[str], ending: str) -> list[Path]:
    """Official split files come as their own download, which people unpack inside or beside the videos."""
    places = [splits_dir] if splits_dir else [root, *(root.parent / name for name in usual_folders)]
    for place in places:
        if place.is_dir() and (found := [f for f in find_files(place, {".txt"}) if f.name.endswith(ending)]):
            return found
    if splits_dir:
        raise InputError(f"{splits_dir} holds no split files that end in {ending}.")
    return []
