"""Find the pose files below a folder, with those in formats that cannot be read, so that none is skipped silently."""

import logging
import re
from collections.abc import Collection
from pathlib import Path

from actionbench.datamodules.errors import LayoutError, bullets, readable
from actionbench.datamodules.files.finding import find_samples
from actionbench.datamodules.skeleton.formats import openpose
from actionbench.datamodules.skeleton.layout import Layout

log = logging.getLogger(__name__)

UNREAD = {".pkl", ".pickle", ".h5", ".hdf5", ".pt", ".parquet", ".jsonl", ".c3d", ".bvh", ".trc", ".amc", ".slp"}
TABLES = {".csv", ".tsv", ".txt"}  # Notes, lists and signals too, so their content decides.
HEAD_BYTES = 2**14


def find_recordings(root: Path, suffixes: Collection[str], layout: Layout) -> list[Path]:
    """A folder of OpenPose's files for single frames is one recording. Reading one in another format names it."""
    files = find_samples(root, {*suffixes, *UNREAD, *TABLES}, "pose")
    files = [file for file in files if not file.name.endswith("_inertial.mat")]
    stems = {file.with_suffix("") for file in files if file.suffix.lower() in suffixes}
    unread = {file for file in files if file.with_suffix("") not in stems and _holds_poses(file, layout)}
    # At the top lie exports of the whole set as well.
    if stems and (exports := {file for file in unread if file.parent == root}):
        log.warning(
            "These are in no format of a single recording, and are left out:%s", bullets(sorted(map(str, exports)))
        )
        unread -= exports
    if not (files := [file for file in files if file.suffix.lower() in suffixes or file in unread]):
        raise LayoutError(f"{root} holds no pose files.")
    return list(dict.fromkeys(file.parent if openpose.is_frame(file) else file for file in files))


def _holds_poses(file: Path, layout: Layout) -> bool:
    """A table does if its header names joints or coordinates, or a line has a number for each coordinate of a body."""
    if file.suffix.lower() not in TABLES:
        return True
    with readable(file), file.open("rb") as opened:
        lines = opened.read(HEAD_BYTES).lower().splitlines() or [b""]
    columns = {column.strip(b'" ') for column in re.split(rb"[,;\t]", lines[0])}
    numbers = max(len(re.findall(rb"\d[\d.]*", line)) for line in lines)
    is_long = bool(columns & {b"joint", b"keypoint", b"landmark"}) and {b"x", b"y"} <= columns
    return is_long or numbers >= 2 * len(layout.joints)
