"""UTD-MHAD (Chen, Jafari and Kehtarnavaz 2015): each take's skeleton, inertial signals and, where present, video."""

import logging
import re
from collections import defaultdict
from pathlib import Path

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import InputError, LayoutError
from actionbench.datamodules.files.finding import find_samples

log = logging.getLogger(__name__)

CLASSES = [
    *("swipe_left", "swipe_right", "wave", "clap", "throw", "arm_cross", "basketball_shoot", "draw_x"),
    *("draw_circle_cw", "draw_circle_ccw", "draw_triangle", "bowling", "boxing", "baseball_swing", "tennis_swing"),
    *("arm_curl", "tennis_serve", "push", "knock", "catch", "pickup_throw", "jog", "walk", "sit_to_stand"),
    *("stand_to_sit", "lunge", "squat"),
]
MODALITIES = {"skeleton.mat": "skeleton", "inertial.mat": "imu", "color.avi": "video"}
NAME = re.compile(rf"(a(\d+)_s(\d+)_t\d+)_({'|'.join(MODALITIES)})")


def list_samples(root: Path) -> list[Sample]:
    """Odd people train, and even ones test. A modality counts if every take has it."""
    takes: dict[tuple[str, int, int], dict[str, Source]] = defaultdict(dict)
    for path in find_samples(root, {".mat", ".avi"}, "UTD-MHAD"):
        if (match := NAME.fullmatch(path.name.casefold())) and 1 <= int(match[2]) <= len(CLASSES):
            sources = takes[match[1], int(match[2]), int(match[3])]
            if (first := sources.setdefault(MODALITIES[match[4]], Source(path))).path != path:
                raise InputError(f"{path} is also at {first.path}.")
    if not takes:
        raise LayoutError(f"{root} holds no files named like a1_s1_t1_skeleton.mat.")
    for modality in MODALITIES.values():
        if 0 < len(lacking := [take[0] for take, sources in takes.items() if modality not in sources]) < len(takes):
            log.warning("%d takes, such as %s, have no %s file, so it is not used.", len(lacking), lacking[0], modality)
    return [
        Sample(name, CLASSES[action - 1], sources, f"s{person}", "train" if person % 2 else "test")
        for (name, action, person), sources in takes.items()
    ]
