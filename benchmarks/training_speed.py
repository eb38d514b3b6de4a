"""Clips per second while training cnn3d_lstm on a CPU: actionbench, the bare network, and a decoding peer.

    python benchmarks/training_speed.py CLASS_FOLDERS

The peer is the usual pipeline, with MMAction2's steps: decord reads the sampled frames of each clip in every
epoch, OpenCV crops, resizes and flips them, and the network trains in fp32. It gets its best worker count.
"""

import json
import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import decord
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from actionbench.baselines import arithmetic
from actionbench.baselines.neural import Budget
from actionbench.bench.config.models import Model
from actionbench.bench.config.sweep import Composer
from actionbench.bench.running.plan import plan
from actionbench.datamodules.video.datasets.folders import find_videos

FRAMES, SIZE, BATCH, CLASSES, EPOCHS = 16, 64, 16, 10, 8


class DecodedEveryEpoch(Dataset):
    def __init__(self, root: Path) -> None:
        self.paths = find_videos(root)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        rng = np.random.default_rng()
        video = decord.VideoReader(str(self.paths[index]), num_threads=1)
        frames = video.get_batch(((np.arange(FRAMES) + rng.random()) * len(video) / FRAMES).astype(int)).asnumpy()
        height, width = (rng.uniform(0.7, 1, 2) * frames.shape[1:3]).astype(int)
        top, left = rng.integers(np.array(frames.shape[1:3]) - (height, width) + 1)
        clip = np.stack([cv2.resize(f[top : top + height, left : left + width], (SIZE, SIZE)) for f in frames])
        clip = clip[:, :, ::-1] if rng.random() < 0.5 else clip
        return torch.from_numpy(clip.transpose(3, 0, 1, 2).copy()), index % CLASSES


def step_rate(batches: Callable[[], Iterable], choose: bool) -> float:
    """The second pass over the batches, with the fastest arithmetic or with torch's defaults."""
    recognizer = Model.of(Composer().resolve([])["model"]).build(CLASSES, Budget(), seed=0)
    network, mode = recognizer.network.train(), arithmetic.Arithmetic()
    if choose:
        mode = arithmetic.choose(network, recognizer.examples, torch.device("cpu"), "auto")
    optimizer = torch.optim.AdamW(mode.arrange_weights(network).parameters(), fused=choose or None)
    for _ in range(2):
        started, clips = time.perf_counter(), 0
        for inputs, labels in batches():
            with torch.autocast("cpu", torch.bfloat16, enabled=mode.bf16):
                loss = torch.nn.functional.cross_entropy(network(mode.arrange(inputs)), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            clips += len(labels)
    return clips / (time.perf_counter() - started)


def peer(root: Path, workers: int) -> float:
    context = {"multiprocessing_context": "fork", "persistent_workers": True} if workers else {}
    loader = DataLoader(DecodedEveryEpoch(root), BATCH, shuffle=True, num_workers=workers, drop_last=True, **context)
    return step_rate(lambda: ((clips / 64 - 2, labels) for clips, labels in loader), choose=False)


def ours(root: Path) -> dict[str, float]:
    """Whole epochs after the first, with their validation and checkpoints counted in the time."""
    with tempfile.TemporaryDirectory() as scratch:
        composer, ends = Composer(), []
        folders = [f"{key}={scratch}" for key in ("results_dir", "cache_dir")]
        overrides = ["dataset=clips", f"dataset.root={root}", f"trainer.max_epochs={EPOCHS}", "trainer.accelerator=cpu"]
        [job] = plan(composer, composer.sweep([*overrides, *folders]))
        job.fit(0, lambda epoch: ends.append(time.perf_counter()))
    batch = torch.randn(BATCH, 3, FRAMES, SIZE, SIZE).to(memory_format=torch.channels_last_3d), torch.arange(BATCH) % 2
    return {
        "actionbench": len(job.folds.roles(0)["train"]) / float(np.diff(ends).mean()),
        "bare_network": step_rate(lambda: [batch] * 40, choose=True),
    }


def alone(function: Callable, *arguments: object):
    """In a process of its own, so that no allocator setting carries over."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    rates = alone(ours, folder)
    rates["peer"] = max(alone(peer, folder, workers) for workers in sorted({0, 1, torch.get_num_threads()}))
    ratios = {f"against_{name}": rates["actionbench"] / rates[name] for name in ("peer", "bare_network")}
    print(json.dumps({name: round(value, 2) for name, value in (rates | ratios).items()}, indent=1))
