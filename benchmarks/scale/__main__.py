"""Time each command on one core, at a usual size and at ten times that, and take its peak private memory.

python -m benchmarks.scale [INPUT[=SIZE,SIZE] ...]     Linux only. Imports are not timed.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.scale import inputs
from benchmarks.scale.measuring import measured

USUAL = {
    "small_clips": 370,
    "full_hd_clips": 20,
    "game": 6,
    "poses": 860,
    "recordings": 900,
    "shots": 125,
    "records": 100,
}


def commands(name: str, size: int, folder: Path) -> Iterator[tuple[str, list[str]]]:
    """`check` starts cold. `run` then caches its view, and trains one epoch of one fold."""
    if not (overrides := getattr(inputs, name)(folder / "data", size)):
        yield "leaderboard", ["leaderboard", "data"]
        yield "compare", ["compare", "data", "data"]
        return
    overrides += ["cache_dir=cache", "protocol=holdout", "trainer.max_epochs=1"]
    yield "check", ["check", *overrides]
    yield "run", ["run", *overrides]
    yield "rerun", ["run", *overrides]
    yield "folds", ["folds", "lists", *overrides]
    # A tenth of the clips, or the whole game.
    files = min(folder.glob("data/class0"), default=folder / "data")
    yield "predict", ["predict", str(next(folder.glob("runs/records/*"))), str(files)]


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    for name, _, given in (wanted.partition("=") for wanted in sys.argv[1:] or USUAL):
        if name not in USUAL:
            sys.exit(f"Choose from: {', '.join(USUAL)}")
        for size in map(int, given.split(",")) if given else (USUAL[name], 10 * USUAL[name]):
            with tempfile.TemporaryDirectory() as folder:
                for title, arguments in commands(name, size, Path(folder)):
                    print(f"{name:14}{size:7} {title:12}{measured(Path(folder), arguments)}", flush=True)


if __name__ == "__main__":
    main()
