"""The usual pipeline: decode in every epoch, crop, resize and flip in loader workers, and train in a plain loop."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import decord
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, RandomSampler, SequentialSampler

from actionbench.baselines.training.compute_mode import ComputeMode
from actionbench.bench.machine import available_cores, set_up_process
from actionbench.datamodules.video import read_frames
from benchmarks.speed.stepping import BATCH, FRAMES, SIZE, Stepper

TRIAL_WARM_UP, TRIAL_STEPS = 4, 12


@dataclass(frozen=True)
class Clip:
    path: str
    label: int
    width: int = -1  # What decord scales it to, if anything.

    @staticmethod
    def readable(path: str, label: int) -> Clip:
        """decord fails on some widths, and then needs a multiple of 32."""
        video = decord.VideoReader(path, num_threads=1)
        try:
            video.get_batch([0])
        except decord.DECORDError:
            return Clip(path, label, 32 * -(-read_frames(path).shape[2] // 32))
        return Clip(path, label)


Clips = Sequence[Clip]


def cropped(frames: np.ndarray, is_training: bool) -> torch.Tensor:
    if is_training:
        rng = np.random.default_rng(int(torch.randint(2**62, ())))
        height, width = (rng.uniform(0.7, 1, 2) * frames.shape[1:3]).astype(int)
        top, left = rng.integers(np.array(frames.shape[1:3]) - (height, width) + 1)
        frames = frames[:, top : top + height, left : left + width]
    clip = [cv2.resize(frame, (SIZE, SIZE)) for frame in frames]
    if is_training and rng.random() < 0.5:
        clip = [cv2.flip(frame, 1) for frame in clip]
    return torch.from_numpy(np.stack(clip))


def sampled(count: int, is_training: bool) -> np.ndarray:
    return ((np.arange(FRAMES) + (float(torch.rand(())) if is_training else 0.5)) * count / FRAMES).astype(int)


@dataclass
class DecordClips(Dataset):
    """Reads only the sampled frames, as MMAction2's DecordDecode does."""

    clips: Clips
    is_training: bool

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        clip = self.clips[index]
        video = decord.VideoReader(clip.path, width=clip.width, num_threads=1)
        frames = video.get_batch(sampled(len(video), self.is_training))
        return cropped(frames.asnumpy(), self.is_training), clip.label


def pytorchvideo_clips(clips: Clips, is_training: bool) -> Dataset:
    from pytorchvideo.data import LabeledVideoDataset, make_clip_sampler

    def transform(sample: dict) -> tuple[torch.Tensor, int]:
        frames = sample["video"].permute(1, 2, 3, 0)
        return cropped(frames[sampled(len(frames), is_training)].byte().numpy(), is_training), sample["label"]

    labelled = [(clip.path, {"label": clip.label}) for clip in clips]
    decoder = "decord" if all(clip.width < 0 for clip in clips) else "pyav"
    whole, order = make_clip_sampler("random", 3600), RandomSampler if is_training else SequentialSampler
    return LabeledVideoDataset(labelled, whole, order, transform, decode_audio=False, decoder=decoder)


@dataclass(frozen=True)
class Peer:
    library: str
    workers: int
    mode: ComputeMode | None = None  # With one, it also gets actionbench's allocator settings and optimizer.

    def loader(self, clips: Clips, is_training: bool) -> DataLoader:
        is_decord = self.library == "decord"
        return DataLoader(
            DecordClips(clips, is_training) if is_decord else pytorchvideo_clips(clips, is_training),
            BATCH,
            shuffle=is_training and is_decord,
            drop_last=is_training and len(clips) % BATCH == 1,
            num_workers=self.workers,
            persistent_workers=self.workers > 0,
            multiprocessing_context="fork" if self.workers else None,
        )

    def stepper(self, classes: int, threads: int) -> Stepper:
        if self.mode:
            set_up_process(threads, threads)
        torch.set_num_threads(threads)
        return Stepper(classes, self.mode)


def as_inputs(loader: DataLoader) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    return ((pixels.permute(0, 4, 1, 2, 3) / 64 - 2, labels) for pixels, labels in loader)


def pass_seconds(peer: Peer, clips: Clips) -> float:
    loader, started = peer.loader(clips, is_training=True), time.perf_counter()
    for _ in as_inputs(loader):
        pass
    return time.perf_counter() - started


def trial_rate(peer: Peer, threads: int, clips: Clips, classes: int) -> float:
    """Steps per second. There are more clips than are timed, so that the workers decode to the end."""
    steps, stepper, ends = TRIAL_WARM_UP + TRIAL_STEPS, peer.stepper(classes, threads), []
    plenty = [*clips] * (1 + 4 * steps * BATCH // len(clips))
    for batch in islice(as_inputs(peer.loader(plenty, is_training=True)), steps):
        stepper.train(*batch)
        ends.append(time.perf_counter())
    return 1 / float(np.diff(ends[TRIAL_WARM_UP - 1 :]).mean())


def setups(library: str, mode: ComputeMode | None) -> list[tuple[Peer, int]]:
    """Worker and thread counts to try. Threads that wait for a core slow a step down, so halving them may win."""
    cores = available_cores()
    half = max(1, cores // 2)
    counts = dict.fromkeys([(cores, cores), (cores, half), (half, half), (0, cores)])
    return [(Peer(library, workers, mode), threads) for workers, threads in counts]


def run_fold(peer: Peer, threads: int, roles: dict[str, Clips], classes: int, epochs: int) -> tuple[float, int]:
    """The seconds, and how many test clips were right. As in actionbench, each epoch validates and saves."""
    started, stepper = time.perf_counter(), peer.stepper(classes, threads)
    training, validation = (peer.loader(roles[role], role == "train") for role in ("train", "val"))
    steps = -(-len(roles["train"]) // BATCH)
    with tempfile.TemporaryDirectory() as folder:
        for epoch in range(epochs):
            for step, batch in enumerate(as_inputs(training)):
                stepper.train(*batch, progress=min(1, (epoch + (step + 0.5) / steps) / epochs))
            stepper.count_right(as_inputs(validation))
            torch.save([stepper.network.state_dict(), stepper.optimizer.state_dict()], Path(folder, "last.pt"))
    right = stepper.count_right(as_inputs(peer.loader(roles["test"], is_training=False)))
    return time.perf_counter() - started, right
