"""Clips per second while training cnn3d_lstm on a CPU: actionbench, the bare network, and decoding peers.

    python benchmarks/training_speed.py CLASS_FOLDERS

A peer decodes the sampled frames of each clip with decord in every epoch, crops, resizes and flips them, and trains
the same network in fp32, with its best worker count. One peer is a minimal loader. The other, if MMAction2 can be
imported, is its own pipeline. The rates are medians of three alternating rounds.
"""

import json
import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from itertools import islice, repeat
from pathlib import Path

import cv2
import decord
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, RandomSampler

from actionbench.baselines import arithmetic
from actionbench.baselines.recipe import Budget
from actionbench.bench.config.models import Model
from actionbench.bench.config.sweep import Composer
from actionbench.bench.running.plan import plan
from actionbench.datamodules.video.datasets.folders import find_videos

FRAMES, SIZE, BATCH, CLASSES, EPOCHS = 16, 64, 16, 10, 5
ROUNDS, WARM_UP, STEPS = 3, 3, 12


class MinimalPeer(Dataset):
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


class MmactionPeer(MinimalPeer):
    def __init__(self, root: Path) -> None:
        from mmaction.datasets import transforms

        super().__init__(root)
        self.steps = [
            transforms.DecordInit(),
            transforms.SampleFrames(clip_len=FRAMES, frame_interval=2),
            transforms.DecordDecode(),
            transforms.Resize(scale=(-1, SIZE * 8 // 7)),
            transforms.RandomResizedCrop(),
            transforms.Resize(scale=(SIZE, SIZE), keep_ratio=False),
            transforms.Flip(),
            transforms.FormatShape("NCTHW"),
        ]

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        sample = {"filename": str(self.paths[index]), "start_index": 0, "modality": "RGB"}
        for step in self.steps:
            sample = step(sample)
        return torch.from_numpy(sample["imgs"][0].copy()), index % CLASSES


def step_rate(batches: Iterable, choose: bool) -> float:
    """Clips per second after a warm-up, with the fastest arithmetic or with torch's defaults."""
    recognizer = Model.of(Composer().resolve([])["model"]).build(CLASSES, Budget(), seed=0)
    network, mode = recognizer.network.train(), arithmetic.Arithmetic()
    if choose:
        mode = arithmetic.choose(network, recognizer.examples, torch.device("cpu"), "auto")
    optimizer = torch.optim.AdamW(mode.arrange_weights(network).parameters(), fused=choose or None)
    ends = []
    for inputs, labels in islice(batches, WARM_UP + STEPS):
        with torch.autocast("cpu", torch.bfloat16, enabled=mode.bf16):
            loss = torch.nn.functional.cross_entropy(network(mode.arrange(inputs)), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        ends.append(time.perf_counter())
    return BATCH / float(np.diff(ends[WARM_UP - 1 :]).mean())


def peers(root: Path) -> dict[str, float]:
    def rate(clips: MinimalPeer, workers: int) -> float:
        # More batches than are timed, so that the workers decode to the end.
        sampler = RandomSampler(clips, num_samples=4 * BATCH * (WARM_UP + STEPS))
        context = "fork" if workers else None
        loader = DataLoader(clips, BATCH, sampler=sampler, num_workers=workers, multiprocessing_context=context)
        return step_rate(((pixels / 64 - 2, labels) for pixels, labels in loader), choose=False)

    kinds = {"minimal_peer": MinimalPeer} | ({"mmaction2": MmactionPeer} if find_spec("mmaction") else {})
    # Most workers first, so that none is forked from a process that has run decord.
    counts = sorted({0, 1, torch.get_num_threads()}, reverse=True)
    rates = [{name: rate(kind(root), workers) for name, kind in kinds.items()} for workers in counts]
    return {name: max(one[name] for one in rates) for name in kinds}


def ours(root: Path, cache: str) -> dict[str, float]:
    """Whole epochs after the first, checkpoints included. Like the peers, a final model has no validation."""
    with tempfile.TemporaryDirectory() as scratch:
        composer, ends = Composer(), []
        folders = f"results_dir={scratch}", f"cache_dir={cache}"
        overrides = ["dataset=clips", f"dataset.root={root}", f"trainer.max_epochs={EPOCHS}", "trainer.accelerator=cpu"]
        [job] = plan(composer, composer.sweep([*overrides, *folders]))
        job.fit("final", lambda epoch: ends.append(time.perf_counter()))
    batch = torch.randn(BATCH, 3, FRAMES, SIZE, SIZE).to(memory_format=torch.channels_last_3d), torch.arange(BATCH) % 2
    return {
        "actionbench": len(job.dataset.catalog) / float(np.diff(ends).mean()),
        "bare_network": step_rate(repeat(batch), choose=True),
    }


def alone(function: Callable, *arguments: object):
    """In a process of its own, so that no allocator setting carries over."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as cache_dir:
        rounds = [alone(ours, folder, cache_dir) | alone(peers, folder) for _ in range(ROUNDS)]
    rates = {name: float(np.median([one[name] for one in rounds])) for name in rounds[0]}
    ratios = {f"against_{name}": rates["actionbench"] / rate for name, rate in rates.items() if name != "actionbench"}
    print(json.dumps({name: round(value, 2) for name, value in (rates | ratios).items()}, indent=1))
