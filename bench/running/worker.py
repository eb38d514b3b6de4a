"""Run jobs on this machine. A failure is written down, and the rest go on."""

import gc
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module

import torch

from actionbench.baselines.recognizer import Epoch
from actionbench.bench.console import hide_progress, log, progress
from actionbench.bench.results.folder import Result
from actionbench.bench.results.records import Failure, Fold
from actionbench.bench.running.conditions import score_conditions
from actionbench.bench.running.forks import side_by_side, threads_per_fit
from actionbench.bench.running.job import Job
from actionbench.bench.running.machine import set_up_process
from actionbench.bench.running.tracking import make_tracker
from actionbench.datamodules.errors import InputError


@dataclass(frozen=True)
class _Fit:
    job: Job
    fold: Fold
    title: str
    threads: int


def work(jobs: Sequence[Job], cores: int) -> list[Failure]:
    missing = [
        (job, fold, threads) for job in jobs for threads in [threads_per_fit(job, cores)] for fold in job.missing()
    ]
    fits = [
        _Fit(job, fold, f"[{n}/{len(missing)}] {job.entry.title}, fold {fold}", cores if fold == "final" else threads)
        for n, (job, fold, threads) in enumerate(missing, 1)
    ]
    for fit in fits:
        fit.job.results.forget_failure(fit.job.entry, fit.fold)
    for threads in sorted({fit.threads for fit in fits} - {cores}):
        alike = [fit for fit in fits if fit.threads == threads and not fit.job.results.has(fit.job.entry, fit.fold)]
        if len(alike) > 1:
            _train_side_by_side(alike, cores)
    # What is left: large fits, test conditions, and the fit of any fork that was killed.
    failures = [fit.job.results.failure(fit.job.entry, fit.fold) or _attempt(fit, cores) for fit in fits]
    return [failure for failure in failures if failure]


def _train_side_by_side(fits: Sequence[_Fit], cores: int) -> None:
    def train(number: int) -> None:
        hide_progress()
        _attempt(replace(fits[number], job=replace(fits[number].job, conditions=[])), cores)

    import_module("actionbench.baselines.trainer")  # Once, and not in each fork.
    set_up_process(1, 1)  # This ends OpenCV's threads, which a fork would wait for.
    side_by_side(train, len(fits), fits[0].threads, cores)


def _attempt(fit: _Fit, cores: int) -> Failure | None:
    try:
        _complete(fit, cores)
    except Exception as error:
        failure = fail(fit.job, fit.fold, error)
        log.warning("%s failed: %s", fit.title, failure.cause)
        return failure
    finally:
        if torch.cuda.is_initialized():
            gc.collect()  # A trainer and its network refer to each other, and would hold on to the GPU's memory.
    return None


def fail(job: Job, fold: Fold, error: BaseException) -> Failure:
    lines = str(error).strip().splitlines() or [""]
    # An error from another process quotes its whole traceback, which ends with the cause.
    detail = lines[-1] if "Traceback (most recent" in str(error) else lines[0]
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {detail}"
    failure = Failure(entry=job.entry, fold=fold, cause=cause, traceback="".join(traceback.format_exception(error)))
    with suppress(OSError):  # The cause may be a full disk.
        job.results.add_failure(failure)
    return failure


def _complete(fit: _Fit, cores: int) -> None:
    """Another sweep may have done any part of this while the lock was held."""
    job, fold, title = fit.job, fit.fold, fit.title
    with job.results.lock(job.entry.name(fold)):
        if job.model.source != job.planned_source:
            raise InputError("The model's code was edited while this job waited. Run the sweep again.")
        if not job.results.has(job.entry, fold):
            set_up_process(job.settings.threads, fit.threads)
            _train(job, fold, title)
        if fold != "final" and (conditions := job.unscored(fold)):
            set_up_process(job.settings.threads, cores)
            score_conditions(job, fold, conditions)
            log.info("%s: scored under %d more conditions", title, len(conditions))
        job.results.forget_failure(job.entry, fold)


def _train(job: Job, fold: Fold, title: str) -> None:
    started = time.monotonic()
    with make_tracker(job.settings).fit(job.results, job.entry, fold) as track, progress(title) as advance:

        def on_epoch(epoch: Epoch) -> None:
            track(epoch)
            advance(int(epoch["epoch"]), job.settings.trainer.max_epochs)

        job.fit(fold, on_epoch)
    place = job.results.place(job.entry, fold)
    outcome = "trained" if fold == "final" else f"accuracy {Result.read(place).correct.mean():.1%}"
    log.info("%s: %s (%.0f s)", title, outcome, time.monotonic() - started)
