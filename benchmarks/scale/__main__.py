"""Time each command on one core, at a usual size and at ten times that, and take its peak private memory.

python -m benchmarks.scale [INPUT[=SIZE,SIZE] ...]     Linux only. Imports are not timed.
"""

import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from actionbench.bench.cli import main as actionbench
from benchmarks.scale import inputs

USUAL = {
    "small_clips": 370,
    "full_hd_clips": 20,
    "game": 6,
    "poses": 860,
    "recordings": 900,
    "shots": 125,
    "records": 100,
}
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["actionbench.bench.api", "actionbench.baselines.trainer", "skops.io"])


def quietly(folder: Path, arguments: list[str]) -> None:
    os.chdir(folder)
    with (folder / "output").open("w") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    sys.exit(actionbench(arguments))


def measured(folder: Path, arguments: list[str]) -> str:
    process, peak = PROCESSES.Process(target=quietly, args=(folder, arguments)), 0
    process.start()
    started = time.perf_counter()
    while process.is_alive():
        with suppress(OSError, IndexError):
            peak = max(peak, int(Path(f"/proc/{process.pid}/status").read_text().partition("RssAnon:")[2].split()[0]))
        process.join(0.02)
    if process.exitcode:
        sys.exit((folder / "output").read_text())
    return f"{time.perf_counter() - started:7.1f} s {peak * 1024 / 1e9:5.2f} GB"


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
