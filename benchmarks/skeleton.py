"""How fast .skeleton files parse, how much memory NTU 120's size takes, and how well poses are repaired.

python benchmarks/skeleton.py [--samples 114000] [--utd-mhad DIR]
"""

import argparse
import json
import tempfile
import threading
import time
from collections.abc import Callable
from itertools import islice, product
from pathlib import Path

import numpy as np

import actionbench
from actionbench.datamodules.skeleton.formats import arrays, ntu
from actionbench.datamodules.skeleton.layout import read_layout
from actionbench.datamodules.skeleton.reader import PoseReader
from actionbench.datamodules.skeleton.views import Joints

ROUNDS = 7


def skeleton_text(bodies: np.ndarray) -> str:
    """NTU's format, for joints of (frames, bodies, 25, 3)."""
    rest = " 277.4192 191.8218 1036.233 519.1677 -0.2059419 0.05349901 0.9692109 -0.1239193 2"
    lines = [str(len(bodies))]
    for frame in bodies:
        lines.append(str(len(frame)))
        for number, joints in enumerate(frame):
            lines += [f"7205759403793110{number} 0 1 1 1 1 0 0.02764709 0.05745083 2", "25"]
            lines += [" ".join(f"{value:.7g}" for value in joint) + rest for joint in joints]
    return "\r\n".join(lines) + "\r\n"


def plain_reader(path: Path) -> np.ndarray:
    """Line by line, converting only the three numbers that are needed."""
    sightings = []
    with path.open() as file:
        for _ in range(int(file.readline())):
            for _ in range(int(file.readline())):
                file.readline()
                sightings.append([[*map(float, file.readline().split()[:3])] for _ in range(int(file.readline()))])
    return np.array(sightings, np.float32)


def parsing_ratio(folder: Path) -> float:
    rng, layout = np.random.default_rng(0), read_layout("ntu25")
    paths = [folder / f"{number}.skeleton" for number in range(40)]
    for number, path in enumerate(paths):
        shape = rng.integers(40, 130), 1 + (number % 5 == 0), 25, 3
        path.write_text(skeleton_text(rng.normal([0, 0, 3.5], 0.4, shape)), newline="")

    def seconds(read: Callable[[Path], np.ndarray]) -> float:
        started = time.process_time()
        for path in paths:
            read(path)
        return time.process_time() - started

    return float(np.median([seconds(plain_reader) / seconds(lambda p: ntu.read(p, layout)) for _ in range(ROUNDS)]))


def private_gigabytes(folder: Path, samples: int) -> float:
    """The peak while listing, caching, splitting and loading one epoch. Files are short, and all differ."""
    text, root = skeleton_text(np.random.default_rng(0).normal(0, 0.4, (2, 1, 25, 3))), folder / "ntu"
    root.mkdir()
    head, _, tail = text.partition("25\r\n")
    takes = product((1, 2, 3), (1, 2, 3), range(1, 107), range(1, 121))
    for number, (camera, repeat, person, action) in enumerate(islice(takes, samples)):
        name = f"S{1 + person % 32:03}C{camera:03}P{person:03}R{repeat:03}A{action:03}.skeleton"
        (root / name).write_text(f"{head}25\r\n{number / 1e5:.5f} {tail.partition(' ')[2]}", newline="")
    peak, done = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.05):
            status = Path("/proc/self/status").read_text()
            peak = max(peak, int(status.partition("RssAnon:")[2].split()[0]))

    threading.Thread(target=watch, daemon=True).start()
    places = f"dataset.root={root}", f"cache_dir={folder / 'cache'}", f"results_dir={folder / 'runs'}"
    for _ in actionbench.datamodule("dataset=ntu_skeleton", "model=stgcn", *places).train_dataloader():
        pass
    done.set()
    return peak * 1024 / 1e9


def repair_figures(root: Path) -> dict[str, float]:
    """A tenth of the joints are thrown 0.2 to 1 m in a random direction, for one frame each or for two."""
    rng, layout = np.random.default_rng(0), read_layout("kinect20")
    plain, repairing = (Joints(reader=PoseReader(layout), repair=repair) for repair in (False, True))
    takes = [arrays.read_mat(path, layout).astype(np.float32) for path in sorted(root.rglob("*_skeleton.mat"))]
    figures = {}
    for frames in (1, 2):
        errors = np.zeros(2)
        for clean in takes:
            shape = -(-len(clean) // frames), clean.shape[1]
            throws = rng.normal(size=(*shape, 3))
            lengths = rng.uniform(0.2, 1, shape) * (rng.random(shape) < 0.1)
            throws *= (lengths / np.linalg.norm(throws, axis=2))[..., None]
            spoilt = clean + throws.repeat(frames, axis=0)[: len(clean)].astype(np.float32)
            errors += [np.linalg.norm(view.whole(spoilt) - clean, axis=2).sum() for view in (plain, repairing)]
        figures[f"error_removed_{frames}_frames"] = 1 - errors[1] / errors[0]
    moved = np.concatenate([np.linalg.norm(repairing.whole(clean) - clean, axis=2).ravel() for clean in takes])
    return figures | {"clean_joints_moved": float(np.mean(moved > 0))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=114_000, help="0 skips the memory test, which needs Linux")
    parser.add_argument("--utd-mhad", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = {"parsing_against_plain": parsing_ratio(Path(folder))}
        if arguments.samples:
            figures["private_gigabytes"] = private_gigabytes(Path(folder), arguments.samples)
    if arguments.utd_mhad:
        figures |= repair_figures(arguments.utd_mhad)
    print(json.dumps({name: round(value, 4) for name, value in figures.items()}, indent=1))


if __name__ == "__main__":
    main()
