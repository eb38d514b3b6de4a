"""actionbench's own parts, timed alone."""

import shutil
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from actionbench.baselines.training.compute_mode import ComputeMode
from actionbench.bench.config.sweep import Composer
from actionbench.bench.data.dataset import list_dataset
from actionbench.bench.machine import available_cores, set_up_process
from actionbench.bench.models.model import Model
from actionbench.bench.records.record import CURVE, PREDICTIONS, RECORD
from actionbench.bench.records.schema import FitMetadata
from actionbench.bench.running.fitting.job import Job
from actionbench.bench.running.launching.sharing import threads_per_fit
from actionbench.bench.running.planning.plan import plan
from benchmarks.speed.peers import Clip, Clips
from benchmarks.speed.stepping import Stepper

RATE_EPOCHS, LOADER_PASSES = 9, 7


def planned(overrides: Sequence[str]) -> Job:
    composer = Composer()
    [job] = plan(composer, composer.sweep(overrides))
    return job


def folds(overrides: Sequence[str]) -> tuple[list[dict[str, Clips]], int]:
    """Each fold's clips by role, and the number of classes."""
    job = planned(overrides)
    catalog = job.dataset.catalog
    clips = [Clip.readable(str(s.sources["video"].path), catalog.classes.index(s.label)) for s in catalog.samples]
    roles = [job.folds.roles(fold) for fold in range(len(job.folds))]
    return [{role: [clips[i] for i in side] for role, side in one.items()} for one in roles], len(catalog.classes)


def cache_seconds(overrides: Sequence[str]) -> float:
    """Hashing and decoding every clip, for the view and for the summaries that find duplicates."""
    settings = Composer().single(overrides)
    dataset, views = list_dataset(settings), Model.of(settings.model).views
    set_up_process("auto", available_cores())
    reader, started = dataset.readers["video"], time.perf_counter()
    sources = dataset.catalog.hashed(dataset.cache.folder).sources("video")
    dataset.cache.fill(reader, [*reader.summaries, *views], sources)
    return time.perf_counter() - started


def loader_rate(overrides: Sequence[str]) -> float:
    """Augmented clips per second."""
    job = planned(overrides)
    roles, [view], passes = job.folds.roles(0), job.model.views, []
    loader, generator = job.datamodule(job.model, roles, seed=0).train_dataloader(), torch.Generator()
    for _ in range(LOADER_PASSES):
        started = time.perf_counter()
        for stored, _ in loader:
            view.augment(stored, generator, mirror=True)
        passes.append(time.perf_counter() - started)
    return len(roles["train"]) / float(np.median(passes))


def training_against_bare(overrides: Sequence[str], mode: ComputeMode) -> float:
    """Whole epochs, with augmentation and checkpoints, alternate with as many bare steps on the same threads."""
    job = planned([*overrides, f"trainer.max_epochs={RATE_EPOCHS}"])
    set_up_process("auto", threads_per_fit(job, available_cores()))
    everything = np.arange(len(job.dataset.catalog))
    loader = job.datamodule(job.model, {"train": everything, "val": everything[:0]}, seed=0).train_dataloader()
    stored, labels = next(iter(loader))
    inputs, bare = job.model.views[0].prepare(stored), Stepper(len(job.dataset.catalog.classes), mode)
    ratios, resumed = [], 0.0

    def between_epochs(_: object) -> None:
        nonlocal resumed
        paused = time.perf_counter()
        for _ in range(len(loader)):
            bare.train(inputs, labels)
        per_clip = (time.perf_counter() - paused) / (len(loader) * len(labels))
        ratios.append(per_clip * len(everything) / (paused - resumed))
        resumed = time.perf_counter()

    job.fit("final", between_epochs)
    return float(np.median(ratios[1:]))


def multiply_records(study: Path, folder: Path, rows: int) -> None:
    """The study's records again and again, as a sweep over its learning rate would leave them."""
    for file in study.glob(f"records/*/{RECORD}"):
        metadata = FitMetadata.read(file)
        for row in range(rows):
            config = metadata.spec.config | {"model": metadata.spec.config["model"] | {"lr": (1 + row) / 1000}}
            spec = metadata.spec.model_copy(update={"config": config})
            (place := folder / "records" / spec.name(metadata.fold)).mkdir(parents=True)
            (place / RECORD).write_text(metadata.model_copy(update={"spec": spec}).text())
            for name in (PREDICTIONS, CURVE):
                shutil.copy(file.with_name(name), place)
