"""How well the orientation filter and the segmentation do against known answers.

    python benchmarks/wearable.py [--broad DIR] [--utd-mhad DIR]

With the `ahrs` package installed, the filter is also timed against its EKF.
"""

import argparse
import json
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.spatial.transform import Rotation

from actionbench.datamodules.imu.orientation import estimate
from actionbench.datamodules.imu.reader import ImuReader
from actionbench.datamodules.imu.segmentation import single_actions
from actionbench.datamodules.imu.signals import Signals
from actionbench.datamodules.imu.units import GRAVITY

TOLERANCE_SECONDS = 0.5
PEER_SAMPLES = 10_000


def degrees_between(quaternions: np.ndarray, truth: Rotation) -> np.ndarray:
    return np.degrees((Rotation.from_quat(quaternions, scalar_first=True) * truth.inv()).magnitude())


def drift_test(axis: int, seed: int = 0) -> dict[str, float]:
    """Turn a simulated sensor through 1080 degrees in quarter turns, and give the error at the end.

    Its gyroscope has a bias of 0.3 degrees a second, which makes plain integration drift about as far as the paper's.
    """
    rate, rng = 100, np.random.default_rng(seed)
    quarter = np.r_[np.zeros(2 * rate), np.pi * np.sin(np.linspace(0, np.pi, rate, endpoint=False)) ** 2]
    rotation = np.outer(np.r_[np.tile(quarter, 12), np.zeros(rate)], np.eye(3)[axis])
    truth = Rotation.from_rotvec(rotation.cumsum(axis=0) / rate)
    gyroscope = rotation + np.radians(0.3 + rng.normal(0, 0.2, rotation.shape))
    acceleration = truth.inv().apply([0, 0, GRAVITY]) + rng.normal(0, 0.05, rotation.shape)
    magnetic = truth.inv().apply([0, 20, -44]) + rng.normal(0, 0.5, rotation.shape)
    integrated = Rotation.identity()
    for step in Rotation.from_rotvec(gyroscope / rate):
        integrated = integrated * step
    ends = estimate(gyroscope, acceleration, magnetic, rate)[-1], integrated.as_quat(scalar_first=True)
    return dict(zip(("filter", "integration"), (float(degrees_between(q, truth[-1])) for q in ends), strict=True))


def broad_figures(root: Path) -> dict[str, float]:
    figures, ours, peers = {}, [], []
    for path in sorted(root.glob("*.mat")):
        saved = loadmat(path)
        rate, inputs = saved["sampling_rate"].item(), [saved[f"imu_{name}"] for name in ("gyr", "acc", "mag")]
        scored = (saved["movement"].ravel() == 1) & np.isfinite(saved["opt_quat"]).all(axis=1)
        truth = Rotation.from_quat(saved["opt_quat"][scored], scalar_first=True)
        figures[path.stem] = float(np.sqrt(np.square(degrees_between(estimate(*inputs, rate)[scored], truth)).mean()))
        if find_spec("ahrs"):
            from ahrs.filters import EKF

            gyr, acc, mag = (readings[:PEER_SAMPLES].astype(float) for readings in inputs)
            started = time.process_time()
            # In the five-second pieces that a dataset has.
            for start in range(0, PEER_SAMPLES, 125):
                estimate(gyr[start : start + 125], acc[start : start + 125], mag[start : start + 125], rate)
            ours.append(time.process_time() - started)
            EKF(gyr=gyr, acc=acc, mag=mag, frequency=rate)
            peers.append(time.process_time() - started - ours[-1])
    return figures | ({"speed_against_ahrs": sum(peers) / sum(ours)} if ours else {})


def segmentation_figures(root: Path, people: tuple[int, ...]) -> dict[str, float]:
    """Each person's wrist takes, shuffled and joined. Each join can be found by one cut that is near it.

    A cut is the rest between two actions, and is near if the join lies in it or within the tolerance of it.
    """
    reader, rng = ImuReader(("worn",), 50, "g", "deg/s"), np.random.default_rng(0)
    found = cuts = joins = whole = count = 0
    for person in people:
        paths = [
            path for path in sorted(root.rglob(f"*_s{person}_*_inertial.mat")) if int(path.name[1:].split("_")[0]) <= 21
        ]
        takes = [reader.open(paths[i]) for i in rng.permutation(len(paths))]
        parts = (np.concatenate([getattr(t, name) for t in takes]) for name in ("acceleration", "rotation", "magnetic"))
        edges = np.cumsum([0, *(take.duration for take in takes)])
        units = single_actions(Signals(*parts, reader.rate), np.median(np.diff(edges)))[:, 1:3] / reader.rate
        opens, closes = units[:-1, 1] - TOLERANCE_SECONDS, units[1:, 0] + TOLERANCE_SECONDS
        near = (opens[:, None] <= edges[1:-1]) & (edges[1:-1] <= closes[:, None])
        found += len(set(near.argmax(axis=1)[near.any(axis=1)]))
        cuts, joins, count = cuts + len(near), joins + len(takes) - 1, count + len(takes)
        whole += np.sum(np.histogram(units.mean(axis=1), edges)[0] == 1)
    return {"precision": found / cuts, "recall": found / joins, "takes_with_one_action": float(whole / count)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--broad", type=Path)
    parser.add_argument("--utd-mhad", type=Path)
    arguments = parser.parse_args()
    figures = {f"drift_about_{name}": drift_test(axis) for axis, name in enumerate("xyz")}
    if arguments.broad:
        figures["broad"] = broad_figures(arguments.broad)
    if arguments.utd_mhad:
        for side, people in (("training", (1, 3, 5, 7)), ("test", (2, 4, 6, 8))):
            figures[f"segmentation_{side}_people"] = segmentation_figures(arguments.utd_mhad, people)
    print(json.dumps({name: {k: round(v, 3) for k, v in values.items()} for name, values in figures.items()}, indent=1))


if __name__ == "__main__":
    main()
