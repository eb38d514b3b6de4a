"""Time a 5-fold study of cnn3d_lstm_motion on a CPU, and its parts, and write the ratios as JSON.

docs/performance.md says what each one means.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import pandas as pd
import torch

from actionbench.baselines.training.compute_mode import ComputeMode, has_native_bf16
from actionbench.bench.machine import available_cores, describe_machine
from benchmarks.speed import ours, peers
from benchmarks.speed.peers import Clips, Peer

ACTIONBENCH = ("-m", "actionbench.bench")
FP32 = ComputeMode(bf16=False, channels_last=True)
BEST = ComputeMode(has_native_bf16(torch.device("cpu")), channels_last=True)
ROUNDS, ROWS = 3, 20

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["benchmarks.speed.ours", "actionbench.baselines.training.trainer"])

Figures = dict[str, Any]


def alone(function: Callable[..., Any], *arguments: object) -> Any:
    """In a process of its own, so that no allocator setting or thread carries over."""
    with ProcessPoolExecutor(1, PROCESSES) as pool:
        return pool.submit(function, *arguments).result()


def seconds(*arguments: object) -> float:
    """Of one whole Python process."""
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started


def say(step: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {step}", file=sys.stderr)


def study(data: Sequence[str], folder: Path, *more: str) -> list[str]:
    return [*data, f"results_dir={folder / 'runs'}", f"cache_dir={folder / 'cache'}", *more]


def parts(data: Sequence[str], folder: Path, clips: Clips) -> tuple[Figures, str]:
    """Also the library whose loader is faster."""
    passes = {
        name: alone(peers.pass_seconds, Peer(name, available_cores()), clips) for name in ("decord", "pytorchvideo")
    }
    one_pass, warm = min(passes.values()), study(data, folder / "best", f"results_dir={folder / 'parts'}")
    figures = {
        "training_rate": alone(ours.training_against_bare, warm, BEST),
        "warm_loader": alone(ours.loader_rate, warm) * one_pass / len(clips),
        "cache_build": one_pass / alone(ours.cache_seconds, study(data, folder / "cold")),
        "cache_build_whole_frames": one_pass
        / alone(ours.cache_seconds, study(data, folder / "whole", "video.focus=false")),
    }
    if BEST != FP32:
        figures["training_rate_fp32"] = alone(ours.training_against_bare, [*warm, "trainer.precision=fp32"], FP32)
    return figures | {"peer_pass_seconds": passes}, min(passes, key=passes.__getitem__)


def commands(data: Sequence[str], folder: Path) -> Figures:
    """Each round's leaderboard starts from records alone, and draws every figure."""
    rounds = []
    for number in range(ROUNDS):
        ours.multiply_records(folder / "best" / "runs", records := folder / f"records{number}", ROWS)
        lines = {
            "help": ["--help"],
            "list": ["list"],
            "compare": ["compare", records, records],
            "leaderboard": ["leaderboard", records],
            "rerun": ["run", *study(data, folder / "best")],
        }
        yardstick = seconds("-c", "import pytorch_lightning")
        rounds.append({name: seconds(*ACTIONBENCH, *line) / yardstick for name, line in lines.items()})
    return {name: median(one[name] for one in rounds) for name in rounds[0]}


def peer_studies(library: str, folds: list[dict[str, Clips]], classes: int, epochs: int) -> tuple[Figures, float]:
    """The peers share the folds out, and each one's time is scaled to all of them. Also their joint accuracy."""
    modes = {"default": None, "tuned": BEST} | ({"tuned_fp32": FP32} if BEST != FP32 else {})
    start_up, found, right = seconds("-c", "import torch, decord, cv2"), {}, 0
    for turn, (name, mode) in enumerate(modes.items()):
        say(f"The {name} peer")
        trial = partial(alone, peers.trial_rate)
        peer, threads = max(peers.setups(library, mode), key=lambda setup: trial(*setup, folds[0]["train"], classes))
        runs = [alone(peers.run_fold, peer, threads, fold, classes, epochs) for fold in folds[turn :: len(modes)]]
        right += sum(hits for _, hits in runs)
        whole = start_up + len(folds) * mean(took for took, _ in runs)
        found[name] = {"seconds": whole, "folds_run": len(runs), "workers": peer.workers, "threads": threads}
    return found, right / sum(len(fold["test"]) for fold in folds)


def measure(root: Path, epochs: int, folder: Path) -> Figures:
    data = ["dataset=clips", f"dataset.root={root}", "model=cnn3d_lstm_motion", f"trainer.max_epochs={epochs}"]
    say("actionbench's study")
    best = fp32 = seconds(*ACTIONBENCH, "run", *study(data, folder / "best"))
    if BEST != FP32:
        fp32 = seconds(*ACTIONBENCH, "run", *study(data, folder / "fp32", "trainer.precision=fp32"))
    accuracy = pd.read_csv(folder / "best/runs/leaderboard.csv").set_index("model").loc["cnn3d_lstm_motion", "accuracy"]
    folds, classes = alone(ours.folds, study(data, folder / "best"))
    clips = [clip for side in folds[0].values() for clip in side]
    say("Its parts and commands")
    figures, library = parts(data, folder, clips)
    figures |= commands(data, folder)
    theirs, their_accuracy = peer_studies(library, folds, classes, epochs)
    ratios = {
        "study": theirs["default"]["seconds"] / best,
        "study_tuned_peer": theirs["tuned"]["seconds"] / best,
        "study_fp32": theirs["default"]["seconds"] / fp32,
        "study_tuned_peer_fp32": theirs.get("tuned_fp32", theirs["tuned"])["seconds"] / fp32,
        "accuracy": accuracy,
        "peer_accuracy": their_accuracy,
    }
    facts = {"clips": len(clips), "epochs": epochs, "native_bf16": BEST.bf16, "machine": describe_machine()}
    return ratios | figures | {"seconds": best, "seconds_fp32": fp32, "peer": library, "peers": theirs} | facts


def main() -> None:
    parser = argparse.ArgumentParser("make speed CLIPS=DIR [OUT=FILE] [EPOCHS=N]", description=__doc__)
    parser.add_argument("clips", help="class folders of clips")
    parser.add_argument("--output", type=Path, default=Path("speed.json"))
    parser.add_argument("--epochs", type=int, default=40)
    arguments = parser.parse_args()
    if not (arguments.clips and Path(arguments.clips).expanduser().is_dir()):
        sys.exit(f"CLIPS={arguments.clips} is not a folder. Run: make speed CLIPS=DIR OUT=FILE")
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(Path(arguments.clips).expanduser(), arguments.epochs, Path(folder))
    text = json.dumps(json.loads(json.dumps(figures), parse_float=lambda number: round(float(number), 3)), indent=1)
    arguments.output.write_text(text + "\n")
    print(text)


if __name__ == "__main__":
    main()
