"""Find the videos below a folder: files, and folders of numbered frames."""

import logging
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from actionbench.datamodules.errors import LayoutError, bullets
from actionbench.datamodules.files import pictures
from actionbench.datamodules.files.finding import find_samples, in_natural_order

log = logging.getLogger(__name__)

# `actionbench check` writes this beside its numbered sheets, and the results may lie below the root.
CHECK_REPORT = "duplicates.csv"


def find_recordings(root: Path, suffixes: Collection[str]) -> list[Path]:
    videos, names = [], defaultdict(list)
    for file in find_samples(root, {*suffixes, *pictures.SUFFIXES}, "video", ordered=False):
        if file.suffix.lower() in suffixes:
            videos.append(file)
        else:
            names[file.parent].append(file.name)
    frames = {folder: pictures.frame_names(found) for folder, found in names.items()}
    frames = {folder: found for folder, found in frames.items() if found and not (folder / CHECK_REPORT).exists()}
    folders = _among_videos(frames, videos) if videos else _innermost(frames)
    if not videos and not folders:
        raise LayoutError(f"{root} holds no video files, and no folders of numbered frames.")
    return in_natural_order([*videos, *folders])


def _innermost(frames: dict[Path, list[str]]) -> list[Path]:
    """A single picture above other folders of frames is a cover."""
    above = {parent for folder in frames for parent in folder.parents}
    if unclear := sorted(str(folder) for folder in above & frames.keys() if len(frames[folder]) > 1):
        raise LayoutError(
            "These folders hold numbered pictures, and so do folders inside them. "
            f"List the ones that are clips in a manifest:{bullets(unclear)}"
        )
    return [folder for folder in frames if folder not in above]


def _among_videos(frames: dict[Path, list[str]], videos: list[Path]) -> list[Path]:
    """A folder is a clip if it lies as deep as a video does, and holds neither thumbnails nor that video's frames."""
    above = {parent for folder in {video.parent for video in videos} for parent in (folder, *folder.parents)}
    depths = {len(video.parts) for video in videos}
    places = {(video.parent.name, name) for video in videos for name in (video.stem, video.name)}
    runs = [
        folder
        for folder, names in frames.items()
        if len(names) > 1 and folder not in above and (folder.parent.name, folder.name) not in places
        if not all((folder.parent.name, Path(name).stem) in places for name in names)
    ]
    if apart := sorted(str(folder) for folder in runs if len(folder.parts) not in depths):
        log.warning(
            "These folders of pictures are left out, since no video lies at their depth. If they are clips, list them "
            "in a manifest:%s",
            bullets(apart),
        )
    return [folder for folder in runs if len(folder.parts) in depths]
