"""UCF101 (Soomro et al. 2012) and UCF11 (Liu et al. 2009). Group numbers restart in each class."""

import re
from pathlib import Path, PureWindowsPath

from actionbench.datamodules.catalog import Sample
from actionbench.datamodules.files.finding import refuse_misnamed
from actionbench.datamodules.files.tables import read_lines
from actionbench.datamodules.video.datasets import folders


def class_and_group(path: Path) -> tuple[str, str] | None:
    if match := re.fullmatch(r"v_(.+)_g(\d+)_c\d+", path.stem):
        # One class is spelled HandstandPushups as a folder, and HandStandPushups in its files.
        label = path.parent.name if path.parent.name.casefold() == match[1].casefold() else match[1]
    elif match := re.fullmatch(r"v_(.+)_(\d+)_\d+(_xvid)?", path.stem):
        label = (path.parent.parent if path.parent.name.startswith("v_") else path.parent).name or match[1]
    else:
        return None
    return label, f"{label}_g{int(match[2]):02}"


def list_samples(root: Path, split: folders.Split = 1, splits_dir: Path | None = None) -> list[Sample]:
    def read_sides(number: int) -> dict[str, str]:
        return {
            PureWindowsPath(line.split()[0]).stem: "train" if file.name.startswith("train") else "test"
            for file in folders.find_split_files(root, splits_dir, ["ucfTrainTestlist"], f"list{number:02}.txt")
            for line in read_lines(file)
            if line.strip()
        }

    named = {path: class_and_group(path) for path in folders.find_videos(root)}
    refuse_misnamed([path for path, found in named.items() if not found])
    samples = (folders.video_sample(root, path, *found) for path, found in named.items() if found)
    return folders.with_sides(samples, split, read_sides)
