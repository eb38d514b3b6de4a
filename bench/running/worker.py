"""Run jobs in this process. A failure is written down, and the rest go on."""

import gc
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress

import torch

from actionbench.baselines.recognizer import Epoch
from actionbench.bench.console import log, progress
from actionbench.bench.results.folder import Result
from actionbench.bench.results.records import Failure, Fold
from actionbench.bench.running.conditions import score_conditions
from actionbench.bench.running.job import Job
from actionbench.bench.running.machine import set_up_process
from actionbench.bench.running.tracking import make_tracker
from actionbench.datamodules.errors import InputError


def work(jobs: Sequence[Job], cores: int) -> list[Failure]:
    fits = [(job, fold) for job in jobs for fold in job.missing()]
    failures = []
    for number, (job, fold) in enumerate(fits, 1):
        title = f"[{number}/{len(fits)}] {job.entry.title}, fold {fold}"
        set_up_process(job.settings.threads, cores)
        try:
            _complete(job, fold, title)
        except Exception as error:
            failures.append(fail(job, fold, error))
            log.warning("%s failed: %s", title, failures[-1].cause)
        if torch.cuda.is_initialized():
            gc.collect()  # A trainer and its network refer to each other, and would hold on to the GPU's memory.
    return failures


def fail(job: Job, fold: Fold, error: BaseException) -> Failure:
    lines = str(error).strip().splitlines() or [""]
    # An error from another process quotes its whole traceback, which ends with the cause.
    detail = lines[-1] if "Traceback (most recent" in str(error) else lines[0]
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {detail}"
    failure = Failure(entry=job.entry, fold=fold, cause=cause, traceback="".join(traceback.format_exception(error)))
    with suppress(OSError):  # The cause may be a full disk.
        job.results.add_failure(failure)
    return failure


def _complete(job: Job, fold: Fold, title: str) -> None:
    """Another sweep may have done any part of this while the lock was held."""
    with job.results.lock(job.entry.name(fold)):
        if job.model.source != job.planned_source:
            raise InputError("The model's code was edited while this job waited. Run the sweep again.")
        if not job.results.has(job.entry, fold):
            _fit(job, fold, title)
        if fold != "final" and (conditions := job.unscored(fold)):
            score_conditions(job, fold, conditions)
            log.info("%s: scored under %d more conditions", title, len(conditions))
        job.results.forget_failure(job.entry, fold)


def _fit(job: Job, fold: Fold, title: str) -> None:
    started = time.monotonic()
    with make_tracker(job.settings).fit(job.results, job.entry, fold) as track, progress(title) as advance:

        def on_epoch(epoch: Epoch) -> None:
            track(epoch)
            advance(int(epoch["epoch"]), job.settings.trainer.max_epochs)

        job.fit(fold, on_epoch)
    place = job.results.place(job.entry, fold)
    outcome = "trained" if fold == "final" else f"accuracy {Result.read(place).correct.mean():.1%}"
    log.info("%s: %s (%.0f s)", title, outcome, time.monotonic() - started)
