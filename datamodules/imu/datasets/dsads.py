"""Daily and Sports Activities (Barshan and Altun, UCI 256): five-second segments, grouped by person."""

import re
from pathlib import Path

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import LayoutError
from actionbench.datamodules.files.finding import find_samples

CLASSES = [
    *("sitting", "standing", "lying_on_back", "lying_on_right_side", "ascending_stairs", "descending_stairs"),
    *("standing_in_lift", "moving_in_lift", "walking_outdoors", "flat_treadmill", "inclined_treadmill", "running"),
    *("stepper", "cross_trainer", "horizontal_cycling", "vertical_cycling", "rowing", "jumping", "basketball"),
]


def list_samples(root: Path) -> list[Sample]:
    samples = []
    for path in find_samples(root, {".txt"}, "DSADS"):
        name = "/".join(path.parts[-3:])
        if match := re.fullmatch(r"a(0[1-9]|1\d)/(p\d+)/s\d+\.txt", name):
            samples.append(Sample(name, CLASSES[int(match[1]) - 1], {"imu": Source(path)}, match[2]))
    if not samples:
        raise LayoutError(f"{root} holds no files named like a01/p1/s01.txt.")
    return samples
