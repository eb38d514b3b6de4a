"""Recordings that are stored as a picture per frame: a folder of numbered pictures, or a pattern for them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from actionbench.datamodules.errors import InputError, readable
from actionbench.datamodules.files.finding import is_visible
from actionbench.datamodules.files.patterns import numbered_files

SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
NUMBER = re.compile("[0-9]+")
# What denseflow and MMAction2 write beside the frames.
FLOW = re.compile(r"(flow_)?[xy]_[0-9]+\.\w+")


def frame_names(names: Iterable[str]) -> list[str]:
    """Those of a folder's files that could be frames."""
    parts = ((name, *os.path.splitext(name)) for name in names if is_visible(name))  # noqa: PTH122 (Path is slow.)
    numbered = sorted(name for name, stem, suffix in parts if suffix.lower() in SUFFIXES and NUMBER.search(stem))
    return [name for name in numbered if not FLOW.fullmatch(name)] or numbered


def picture_files(path: Path) -> list[Path]:
    """Every picture of a folder or a pattern, whether or not they make one run. Any other path has none."""
    if not path.is_dir():
        return list(numbered_files(path).values())
    return [path / name for name in frame_names(os.listdir(path))]  # noqa: PTH208


def numbered_pictures(path: Path) -> dict[int, Path]:
    """The pictures of a folder or a pattern, in the order of their numbers, which must rise in equal steps."""
    with readable(path):
        pictures = _in_folder(path) if path.is_dir() else numbered_files(path)
    step = min((after - before for before, after in pairwise(pictures)), default=1)
    for before, after in pairwise(pictures):
        if after - before != step:
            raise InputError(f"{path}: picture {before + step} is missing, between {min(pictures)} and {max(pictures)}")
    return pictures


def _in_folder(folder: Path) -> dict[int, Path]:
    if not (files := picture_files(folder)):
        raise InputError(f"{folder}: it is a folder, and holds no numbered pictures such as 00001.jpg")
    runs = defaultdict(list)
    for file in files:
        runs[NUMBER.sub("0", file.stem)].append(file)
    if len(runs) > 1:
        raise _several_runs(*(run[0] for run in list(runs.values())[:2]))
    # A name may hold other numbers, such as the camera's or the time. The frame's is the first that changes.
    numbers = sorted(([int(number) for number in NUMBER.findall(file.stem)], file) for file in files)
    first, last = numbers[0][0], numbers[-1][0]
    place = next((i for i, number in enumerate(first) if number != last[i]), -1)
    pictures: dict[int, Path] = {}
    for found, file in numbers:
        if (other := pictures.setdefault(found[place], file)) != file:
            if found == [int(number) for number in NUMBER.findall(other.stem)]:
                raise InputError(f"{folder}: {other.name} and {file.name} have the same number")
            raise _several_runs(numbers[0][1], numbers[-1][1])
    return pictures


def _several_runs(one: Path, other: Path) -> InputError:
    """The pattern is one that a manifest takes."""
    before, number, after = re.split("([0-9]+)(?=[^0-9]*$)", one.name.replace("%", "%%"))
    pattern = f"{before}%{f'0{len(number)}' * number.startswith('0')}d{after}"
    return InputError(
        f"{one.parent}: its pictures are of several recordings, such as {one.name} and {other.name}. "
        f"Give each a folder, or list each in a manifest by a path such as {one.parent.name}/{pattern}"
    )
