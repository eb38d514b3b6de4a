"""Each kind of sensor file, as its times and its values of (rows, sensors, 9), in the file's own units."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat

from actionbench.datamodules.errors import suggest
from actionbench.datamodules.numeric_tables import read_chunks

Recorded = tuple[pd.Series | None, np.ndarray]  # Times by their line, if the file has any.

DSADS_SENSORS = ("torso", "right_arm", "left_arm", "right_leg", "left_leg")
SPELLINGS = {"a": ("a", "acc", "accel"), "g": ("g", "gyr", "gyro"), "m": ("m", "mag")}


def read_csv(path: Path, sensors: Sequence[str]) -> Recorded:
    """Columns like arm_ax to arm_gz, and optionally arm_mx to arm_mz and time. One sensor needs no prefix."""
    columns = [[f"{sensor}_{kind}{axis}" for kind in SPELLINGS for axis in "xyz"] for sensor in sensors]
    aliases = dict.fromkeys(("t", "timestamp"), "time")
    for sensor, kind, axis, joiner in product(sensors, SPELLINGS, "xyz", ("", "_")):
        prefixes = [f"{sensor}_", *[""] * (len(sensors) == 1)]
        spellings = (f"{prefix}{word}{joiner}{axis}" for prefix in prefixes for word in SPELLINGS[kind])
        aliases |= dict.fromkeys(spellings, f"{sensor}_{kind}{axis}")
    required, magnetic = ([name for own in columns for name in own[part]] for part in (slice(6), slice(6, 9)))
    chunks = list(read_chunks(path, required, optional=["time", *magnetic], aliases=aliases))
    if not sum(map(len, chunks)):
        raise ValueError("no rows follow the header")
    rows = pd.concat(chunks)
    return rows.get("time"), np.stack([rows.reindex(columns=own).to_numpy() for own in columns], axis=1)


def read_dsads(path: Path, sensors: Sequence[str]) -> Recorded:
    """45 numbers a line, with no header."""
    if unknown := [name for name in sensors if name not in DSADS_SENSORS]:
        raise ValueError(
            f"a .txt file is read as DSADS, which has no {unknown[0]}. {suggest(unknown[0], DSADS_SENSORS)}"
        )
    values = np.loadtxt(path.read_bytes().splitlines() or [b"empty"], delimiter=",", ndmin=2)
    return None, values.reshape(len(values), len(DSADS_SENSORS), 9)[:, [*map(DSADS_SENSORS.index, sensors)]]


def read_mat(path: Path, sensors: Sequence[str]) -> Recorded:
    """As in UTD-MHAD."""
    with path.open("rb") as file:
        values = loadmat(file).get("d_iner")
    if values is None or values.shape[1:] != (6,) or len(sensors) > 1:
        raise ValueError("it holds no d_iner of (rows, 6), or the dataset names more than its one sensor")
    return None, np.pad(values[:, None].astype(float), [(0, 0), (0, 0), (0, 3)], constant_values=np.nan)
