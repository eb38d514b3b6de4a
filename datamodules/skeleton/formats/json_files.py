"""JSON: one file for a clip, or a folder with a file per frame. SPL's trials are passed on."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from actionbench.datamodules.files.finding import find_files
from actionbench.datamodules.skeleton.formats import clock, frames, nw_ucla, spl, tables
from actionbench.datamodules.skeleton.formats.people import count_poses, fields_of
from actionbench.datamodules.skeleton.formats.recording import Recording
from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.limits import load_json

MOST_FRAME_BYTES = 2**20
# A bare list of more poses than this is a clip, and one of fewer is the people of a frame.
MOST_BARE_PEOPLE = 3


def read(path: Path, layout: Layout) -> Recording:
    if path.is_dir():
        return _read_folder(path, layout)
    saved = load_json(path)
    if isinstance(saved, dict) and "tracking" in saved:
        return Recording(spl.joints_of(saved, layout), "an SPL trial", "x, y, z")
    if nw_ucla.is_sequence(saved):
        return Recording(nw_ucla.joints_of(saved), "an NW-UCLA sequence", "x, y, z")
    if isinstance(saved, list) and saved and all(map(_is_row, saved)) and any(map(tables.has_x, saved[0])):
        return tables.from_records(pd.DataFrame(saved), layout)
    return frames.read(saved, layout, "JSON")


def is_openpose_frame(file: Path) -> bool:
    return file.name.endswith("_keypoints.json") and file.stem.split("_")[-2].isdecimal()


def companions(files: Sequence[Path]) -> set[Path]:
    """AlphaPose may write each frame again, in a folder beside its results."""
    results = {file.parent for file in files if file.name == "alphapose-results.json"}
    return {file for file in files if file.parent.name == "sep-json" and file.parent.parent in results}


def holds_one_frame(file: Path) -> bool | None:
    """Whether it is a frame or a whole clip, since either may be named 7.json. None if it does not tell."""
    try:
        if file.stat().st_size > MOST_FRAME_BYTES:
            return False
        saved = load_json(file)
    except OSError, ValueError:
        return None
    top, first = fields_of(saved), fields_of(saved[0] if isinstance(saved, list) and saved else None)
    if top.keys() & {"people", "bodies", "instances"}:
        return True
    if top.keys() & {*frames.CLIPS, "tracking"} or first.keys() & {"people", *clock.FRAMES}:
        return False
    if "keypointscores" in first:  # MMPose's result for one picture.
        return True
    return count <= MOST_BARE_PEOPLE if (count := count_poses(saved)) else None


def _read_folder(folder: Path, layout: Layout) -> Recording:
    """The numbers in the files' names are the clock, and a frame with no file has no body."""
    files = find_files(folder, {".json"})
    videos = {(file.parent, *file.stem.split("_")[:-2]) for file in files}
    series = {re.sub(r"\d+", "", file.stem) for file in files if re.search(r"\d", file.stem)}
    if len(videos) > 1 or len(series) > 1:
        raise ValueError("it holds the frames of several videos. Give each its own folder")
    saved = []
    for file in files:
        try:
            saved.append(load_json(file))
        except ValueError as error:
            raise ValueError(f"{file.name}: {error}") from error
    return frames.read(saved, layout, "a JSON file each", clock.numbers_in([file.stem for file in files]))


def _is_row(entry: Any) -> bool:
    """As pandas writes a table's records."""
    return isinstance(entry, dict) and not any(isinstance(value, list | dict) for value in entry.values())
