"""J-HMDB (Jhuang et al. 2013) and HMDB51 (Kuehne et al. 2011). The group is the source video."""

import re
from pathlib import Path

from actionbench.datamodules.catalog import Sample
from actionbench.datamodules.files import refuse_misnamed
from actionbench.datamodules.tables import Row, read_lines
from actionbench.datamodules.video.datasets import folders

SIDES = {"0": "", "1": "train", "2": "test"}


def source_video(path: Path) -> str:
    """The source in `<class>/<source>_<class>_<tags>.avi`, or nothing for another name."""
    tags = r"[a-z]_[cn]m_np\d+_[a-z]+_[a-z]+_\d+"
    match = re.fullmatch(rf"(.+)_{re.escape(path.parent.name)}_{tags}", path.stem, re.IGNORECASE)
    return match[1] if match else ""


def list_samples(root: Path, split: int = 1, splits_dir: Path | None = None) -> list[Sample]:
    videos = folders.find_videos(root)
    refuse_misnamed([path for path in videos if not source_video(path)])
    usual = ["splits", "testTrainMulti_7030_splits"]
    sides = {}
    for file in folders.find_split_files(root, splits_dir, usual, f"_test_split{split}.txt"):
        for number, line in enumerate(read_lines(file), 1):
            if line.strip():
                name, _, side = line.strip().rpartition(" ")
                if side not in SIDES:
                    raise Row(file, number, {}).error("expected a file name, then 0, 1 or 2.")
                sides[Path(name.strip()).stem] = SIDES[side]
    return [
        folders.video_sample(root, path, path.parent.name, source_video(path), sides.get(path.stem, ""))
        for path in videos
    ]
