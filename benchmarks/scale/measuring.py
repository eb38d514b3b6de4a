"""Run one command in a fresh process that has the slow imports behind it."""

import multiprocessing
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from actionbench.bench.cli import main as actionbench

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["actionbench.bench.api", "actionbench.baselines.training.trainer", "skops.io"])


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
