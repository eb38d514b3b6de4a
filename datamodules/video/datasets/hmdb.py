"""J-HMDB (Jhuang et al. 2013) and HMDB51 (Kuehne et al. 2011). The group is the source video."""

import re
from functools import partial
from pathlib import Path

from actionbench.datamodules.catalog import Sample
from actionbench.datamodules.files.finding import refuse_misnamed
from actionbench.datamodules.files.tables import Row, read_lines
from actionbench.datamodules.video.datasets import folders

SIDES = {"0": "", "1": "train", "2": "test"}


CLASSES = (
    *("brush_hair", "cartwheel", "catch", "chew", "clap", "climb", "climb_stairs", "dive", "draw_sword", "dribble"),
    *("drink", "eat", "fall_floor", "fencing", "flic_flac", "golf", "handstand", "hit", "hug", "jump", "kick"),
    *("kick_ball", "kiss", "laugh", "pick", "pour", "pullup", "punch", "push", "pushup", "ride_bike", "ride_horse"),
    *("run", "shake_hands", "shoot_ball", "shoot_bow", "shoot_gun", "sit", "situp", "smile", "smoke", "somersault"),
    *("stand", "swing_baseball", "sword", "sword_exercise", "talk", "throw", "turn", "walk", "wave"),
)
TAGGED = re.compile(r"(.+_.+)_[a-z]_[cn]m_np\d+_[a-z]+_[a-z]+_\d+", re.IGNORECASE)


def source_and_class(path: Path) -> tuple[str, str]:
    """Both parts of `<source>_<class>_<tags>.avi`, or two empty strings for another name.

    Either can hold underscores, so the class is HMDB's longest that fits, unless the folder names one.
    """
    if not (match := TAGGED.fullmatch(path.stem)):
        return "", ""
    folder, start = path.parent.name, match[1]
    choices = [*[folder] * (folder.casefold() in CLASSES), *sorted(CLASSES, key=len, reverse=True), folder]
    label = next((c for c in choices if start.casefold().endswith(f"_{c.casefold()}")), start.rpartition("_")[2])
    return start[: -len(label) - 1], label


def list_samples(root: Path, split: folders.Split = 1, splits_dir: Path | None = None) -> list[Sample]:
    videos = folders.find_videos(root)
    named = {path: source_and_class(path) for path in videos}
    # A clip in another class's folder has two labels.
    refuse_misnamed([p for p, (source, label) in named.items() if not source or label != p.parent.name in CLASSES])
    samples = (folders.video_sample(root, path, label, source) for path, (source, label) in named.items())
    return folders.with_sides(samples, split, partial(_read_sides, root, splits_dir))


def _read_sides(root: Path, splits_dir: Path | None, split: int) -> dict[str, str]:
    usual = ["splits", "testTrainMulti_7030_splits"]
    sides = {}
    for file in folders.find_split_files(root, splits_dir, usual, f"_test_split{split}.txt"):
        for number, line in enumerate(read_lines(file), 1):
            if line.strip():
                name, _, side = line.strip().rpartition(" ")
                if side not in SIDES:
                    raise Row(file, number, {}).error("expected a file name, then 0, 1 or 2.")
                sides[Path(name.strip()).stem] = SIDES[side]
    return sides
