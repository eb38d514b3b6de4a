"""Find the pose files below a folder, with those in formats that cannot be read, so that none is skipped silently."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from actionbench.datamodules.errors import InputError, LayoutError, bullets, readable
from actionbench.datamodules.files.finding import find_samples
from actionbench.datamodules.files.numeric_tables import read_head
from actionbench.datamodules.skeleton.formats import deeplabcut, json_files, pyskl, stgcn, tables
from actionbench.datamodules.skeleton.formats.opening import FORMATS
from actionbench.datamodules.skeleton.layout import Layout

log = logging.getLogger(__name__)

UNREAD = {".h5", ".hdf5", ".pt", ".parquet", ".jsonl", ".c3d", ".bvh", ".trc", ".amc", ".slp"}
# Of files with one name, only those of the lowest rank count. Those above 0 may also be exports of a whole set.
RANKS = {**dict.fromkeys(tables.SUFFIXES, 1), **dict.fromkeys(pyskl.SUFFIXES, 2), **dict.fromkeys(UNREAD, 3)}


def find_recordings(root: Path, layout: Layout) -> list[Path]:
    """A folder of files for single frames is one recording. Reading a file in another format names it."""
    files = find_samples(root, {*FORMATS, *UNREAD}, "pose")
    others = deeplabcut.companions(files) | stgcn.companions(files)
    others |= json_files.companions(files)
    files = [file for file in files if not file.name.endswith("_inertial.mat") and file not in others]
    plain = {file.with_suffix("") for file in files if not _rank(file)}
    files = [
        file for file in files if not _rank(file) or (file.with_suffix("") not in plain and _holds_poses(file, layout))
    ]
    lowest = {file.with_suffix(""): _rank(file) for file in sorted(files, key=_rank, reverse=True)}
    files = [file for file in files if _rank(file) == lowest[file.with_suffix("")]]
    if any(file.parent != root for file in files) and (exports := {f for f in files if f.parent == root and _rank(f)}):
        log.warning("These lie outside the clips' folders, and are left out:%s", bullets(sorted(map(str, exports))))
        files = [file for file in files if file not in exports]
    if not files:
        raise LayoutError(f"{root} holds no pose files.")
    frames = _single_frames(files)
    return list(dict.fromkeys(file.parent if file in frames else file for file in files))


def _rank(file: Path) -> int:
    return RANKS.get(file.suffix.lower(), 0)


def _single_frames(files: Sequence[Path]) -> set[Path]:
    """Among a folder's numbered JSON files, the first that tells decides for all."""
    frames, numbered = {*filter(json_files.is_openpose_frame, files)}, defaultdict(list)
    for file in files:
        if file.suffix.lower() == ".json" and file not in frames and re.search(r"\d", file.stem):
            numbered[file.parent, re.sub(r"\d+", "", file.stem)].append(file)
    for series in numbered.values():
        answers = (json_files.holds_one_frame(file) for file in series)
        if next((answer for answer in answers if answer is not None), False):
            frames.update(series)
    return frames


def _holds_poses(file: Path, layout: Layout) -> bool:
    """Tables are notes, lists and signals too. One of poses names joints, or has a number for each coordinate."""
    if file.suffix.lower() not in tables.SUFFIXES:
        return True
    try:
        with readable(file), file.open("rb") as opened:
            lines = read_head(file, opened)[0]
            if any(len(re.findall(r"\d[\d.]*", line)) >= 2 * len(layout.joints) for line in lines):
                return True
            if found := tables.find_header(lines, layout):
                return tables.names_joints(found[2], layout)
    except InputError:
        lines = []
    # A damaged table is named when it is read, and so is the empty one of a clip in which nobody was found.
    return file.suffix.lower() != ".txt" and not "".join(lines).strip('"\n ')
