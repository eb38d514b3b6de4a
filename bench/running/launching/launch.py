"""Hand jobs to a Hydra launcher: joblib on this machine, or submitit on Slurm."""

import multiprocessing
import os
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from omegaconf import DictConfig

from actionbench.bench.config.hydra_adapter import literal
from actionbench.bench.config.settings import Settings
from actionbench.bench.config.sweep import Composer, make_importable
from actionbench.bench.console import log, take_over_output
from actionbench.bench.machine import available_cores
from actionbench.bench.records.schema import Failure, Fold
from actionbench.bench.running.fitting.job import Job
from actionbench.bench.running.launching import gpus
from actionbench.bench.running.launching.worker import fail, work, work_here

LOCAL_LAUNCHERS = ("basic", "joblib", "submitit_local")


def chosen_launcher(composer: Composer, settings: Settings) -> tuple[str, DictConfig | None]:
    """Its name, and Hydra's config unless jobs run without a launcher."""
    if not (overrides := [one for one in settings.overrides if one.lstrip("+~").startswith(("hydra", "experiment"))]):
        return "basic", None
    logs = settings.results_dir / ".work" / "launcher"
    config = composer.compose([f"hydra.sweep.dir={literal(str(logs))}", "hydra.sweep.subdir=.", *overrides])
    name = config.hydra.runtime.choices["hydra/launcher"]
    return name, None if name == "basic" else config


def launch(composer: Composer, jobs: Sequence[Job]) -> list[Failure]:
    launcher, config = chosen_launcher(composer, jobs[0].settings)
    if config is None:
        return work(jobs, available_cores())
    if "Slurm" in config.hydra.launcher._target_:
        gpus.request_from_slurm(config.hydra.launcher, [job.settings.trainer for job in jobs])

    for job in jobs:
        for fold in job.missing():
            job.results.forget_failure(job.spec, fold)
    log.info("Launching %d jobs with %s.", len(jobs), launcher)
    if _submit(composer, config, jobs):
        # One job that is killed, say for its memory, takes down the launcher and all the others with it.
        for job in jobs:
            if _unaccounted(job) and (error := _submit(composer, config, [job])):
                for fold in _unaccounted(job):
                    fail(job, fold, error)
    lost = RuntimeError("The job ended without a result.")
    return [job.results.failure(job.spec, f) or fail(job, f, lost) for job in jobs for f in job.missing()]


def _unaccounted(job: Job) -> list[Fold]:
    return [fold for fold in job.missing() if not job.results.failure(job.spec, fold)]


def _submit(composer: Composer, config: DictConfig, jobs: Sequence[Job]) -> BaseException | None:
    """Returns the launcher's own error, if it has one."""
    settings, cores = config.hydra.launcher, available_cores()
    if "n_jobs" in settings:
        side_by_side = min(len(jobs), settings.n_jobs if settings.n_jobs > 0 else max(1, cores + 1 + settings.n_jobs))
    else:
        side_by_side = len(jobs) if "Local" in settings._target_ else None
    visible = gpus.visible_gpus(settings.gpus_per_node) if "Local" in settings._target_ else None
    with tempfile.TemporaryDirectory() as slots:
        task = _Task(composer.code_dirs, pickle.dumps(jobs), cores, side_by_side, Path(slots), visible)
        return composer.loader.launch(config, task, len(jobs))


@dataclass(frozen=True)
class _Task:
    code_dirs: list[str]
    pickled_jobs: bytes  # Unpickled only once the user's code can be imported.
    cores: int
    side_by_side: int | None  # None where a scheduler gives each job its own resources.
    slots: Path
    visible_gpus: str | None  # submitit's local mode hides them all, or names the machine's first ones.

    def __call__(self, number: int) -> None:
        if self.visible_gpus is not None:
            os.environ[gpus.VISIBLE] = self.visible_gpus
        make_importable(self.code_dirs)
        take_over_output()
        # joblib's own start method cannot start DDP's processes.
        multiprocessing.set_start_method("spawn", force=True)
        job = pickle.loads(self.pickled_jobs)[number]
        if self.side_by_side is None:
            _work_with(job, available_cores())
            return
        with claim_slot(self.slots, self.side_by_side) as slot:
            gpu = first_gpu(slot, job.settings.trainer.devices, torch.cuda.device_count())
            _work_with(job.on_gpu(gpu), max(1, self.cores // self.side_by_side))


def _work_with(job: Job, cores: int) -> None:
    """The launcher has shared the cores out already, so each fit takes all of its job's."""
    threads = cores if job.settings.threads == "auto" else job.settings.threads
    work_here([replace(job, settings=job.settings.model_copy(update={"threads": threads}))], cores)


@contextmanager
def claim_slot(folder: Path, count: int) -> Iterator[int]:
    """A number below `count` that no other running job holds."""
    for slot in cycle(range(count)):
        lock = FileLock(folder / f"{slot}.lock")
        with suppress(Timeout):
            lock.acquire(timeout=0.05)
        if lock.is_locked:
            try:
                yield slot
            finally:
                lock.release()
            return


def first_gpu(slot: int, devices: int, gpus: int) -> int:
    return slot % max(1, gpus // devices) * devices
