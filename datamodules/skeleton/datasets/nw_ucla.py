"""The Kinect skeletons of Northwestern-UCLA (Wang, Nie, Xia, Wu and Zhu 2014), grouped by person."""

import re
from pathlib import Path

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import all_or_errors, readable
from actionbench.datamodules.files.finding import find_samples, refuse_misnamed
from actionbench.datamodules.skeleton.limits import load_json

CLASSES = [
    *("pick_up_one_hand", "pick_up_two_hands", "drop_trash", "walk_around", "sit_down"),
    *("stand_up", "donning", "doffing", "throw", "carry"),
]
# Each file's `label` counts from 1. The action numbers in the names have gaps.
LABELS = {str(number): name for number, name in enumerate(CLASSES, 1)}
NAME = re.compile(r"a\d\d_(?P<person>s\d\d)_e\d\d_v0(?P<camera>[123])")


def list_samples(root: Path) -> list[Sample]:
    """Cameras 1 and 2 train, and camera 3 tests. All three film each take, so that split shares its people."""
    names = {path: NAME.fullmatch(path.stem.casefold()) for path in find_samples(root, {".json"}, "JSON")}
    refuse_misnamed([path for path, name in names.items() if not name])
    return all_or_errors(lambda named: _sample(*named), [(path, name) for path, name in names.items() if name])


def _sample(path: Path, name: re.Match[str]) -> Sample:
    with readable(path):
        saved = load_json(path)
        if str(label := saved.get("label") if isinstance(saved, dict) else None) not in LABELS:
            raise ValueError(f"its label is {label!r}, not a number from 1 to {len(LABELS)}")
    side = "test" if name["camera"] == "3" else "train"
    sources = {"skeleton": Source(path)}
    return Sample(name[0], LABELS[str(label)], sources, name["person"], side, attributes={"camera": name["camera"]})
