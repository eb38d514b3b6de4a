"""The trials of MLSE's Sport Performance Lab. Only the player's joints are read, and never the ball or its landing."""

from typing import Any

import numpy as np

from actionbench.datamodules.skeleton.layout import Layout, plain
from actionbench.datamodules.skeleton.limits import check_shape

FPS = 30
# The first release's names for what the later one calls these.
RENAMED = {"1_stfinger": "thumb", "5_thfinger": "pinky", "1_sttoe": "big_toe", "5_thtoe": "small_toe", "calc": "heel"}


def joints_of(trial: dict[str, Any], layout: Layout) -> np.ndarray:
    """At 30 frames a second, whatever the trial's own rate."""
    frames = trial["tracking"]
    step = trial.get("sampling_rate", FPS) / FPS
    check_shape((round(len(frames) / step), len(layout.joints), 3))
    picked = np.arange(0, len(frames), step).astype(int)
    numbers: dict[str, int | None] = {}
    joints = np.full((len(picked), len(layout.joints), 3), np.nan, np.float32)
    for pose, frame in zip(joints, picked, strict=True):
        for name, place in frames[frame]["data"]["player"].items():
            if name not in numbers:
                side, _, part = plain(name).partition("_")
                numbers[name] = layout.numbers.get(f"{side}_{RENAMED.get(part, part)}".rstrip("_"))
            if numbers[name] is not None:
                pose[numbers[name]] = place
    return joints
