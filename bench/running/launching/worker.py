"""Run jobs on this machine. A failure is written down, and the rest go on."""

import gc
import os
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import torch

from actionbench.baselines.recognizer import Epoch
from actionbench.bench.console import hide_progress, log, progress, take_over_output
from actionbench.bench.machine import set_up_process
from actionbench.bench.records.record import Record
from actionbench.bench.records.schema import Failure, Fold
from actionbench.bench.running.fitting.conditions import score_conditions
from actionbench.bench.running.fitting.job import Job
from actionbench.bench.running.launching.sharing import threads_per_fit
from actionbench.bench.running.launching.supervisor import Died, Supervisor
from actionbench.bench.running.tracking.tracker import make_tracker
from actionbench.datamodules.errors import InputError


@dataclass(frozen=True)
class _Fit:
    job: Job
    fold: Fold
    title: str
    threads: int

    @property
    def is_trained(self) -> bool:
        return self.job.results.has(self.job.spec, self.fold)


def work(jobs: Sequence[Job], cores: int) -> list[Failure]:
    """Each fit runs in a worker process, so one that is killed is a failure like any other."""
    if os.name != "posix":
        return work_here(jobs, cores)
    fits = _fits(jobs, cores)
    failures: dict[int, Failure | None] = {}
    for threads in sorted({fit.threads for fit in fits} - {cores}):
        alike = [fit for fit in fits if fit.threads == threads and not fit.is_trained]
        if len(alike) > 1:
            tasks = [partial(_train_side_by_side, fit, cores) for fit in alike]
            slots = min(len(alike), cores // threads)
            # What would leave cores idle in a last round joins the first.
            outcomes = Supervisor.shared().run(tasks, slots, len(alike) % slots if threads == 1 else 0)
            failures |= {id(fit): one for fit, one in zip(alike, outcomes, strict=True) if isinstance(one, Failure)}
    # What is left: large fits, test conditions, and a fit that was killed while it shared the memory with others.
    if left := [fit for fit in fits if id(fit) not in failures and not fit.job.is_done(fit.fold)]:
        outcomes = Supervisor.shared().run([partial(_attempt, fit, cores) for fit in left], slots=1)
        for fit, outcome in zip(left, outcomes, strict=True):
            failures[id(fit)] = _failed(fit, InputError(str(outcome))) if isinstance(outcome, Died) else outcome
    return [failure for fit in fits if (failure := failures.get(id(fit)))]


def work_here(jobs: Sequence[Job], cores: int) -> list[Failure]:
    """In this process, for a launcher that has given the jobs one of their own."""
    return [failure for fit in _fits(jobs, cores) if (failure := _attempt(fit, cores))]


def _fits(jobs: Sequence[Job], cores: int) -> list[_Fit]:
    missing = [
        (job, fold, threads) for job in jobs for threads in [threads_per_fit(job, cores)] for fold in job.missing()
    ]
    for job, fold, _ in missing:
        job.results.forget_failure(job.spec, fold)
    return [
        _Fit(job, fold, f"[{n}/{len(missing)}] {job.spec.title}, fold {fold}", cores if fold == "final" else threads)
        for n, (job, fold, threads) in enumerate(missing, 1)
    ]


def _train_side_by_side(fit: _Fit, cores: int) -> Failure | None:
    hide_progress()
    return _attempt(replace(fit, job=replace(fit.job, conditions=[])), cores)


def _attempt(fit: _Fit, cores: int) -> Failure | None:
    take_over_output()
    try:
        _complete(fit, cores)
    except Exception as error:
        return _failed(fit, error)
    finally:
        if torch.cuda.is_initialized():
            gc.collect()  # A trainer and its network refer to each other, and would hold on to the GPU's memory.
    return None


def _failed(fit: _Fit, error: Exception) -> Failure:
    failure = fail(fit.job, fit.fold, error)
    log.warning("%s failed: %s", fit.title, failure.cause)
    return failure


def fail(job: Job, fold: Fold, error: BaseException) -> Failure:
    lines = str(error).strip().splitlines() or [""]
    # An error from another process quotes its whole traceback, which ends with the cause.
    detail = lines[-1] if "Traceback (most recent" in str(error) else lines[0]
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {detail}"
    failure = Failure(spec=job.spec, fold=fold, cause=cause, traceback="".join(traceback.format_exception(error)))
    with suppress(OSError):  # The cause may be a full disk.
        job.results.add_failure(failure)
    return failure


def _complete(fit: _Fit, cores: int) -> None:
    """Another sweep may have done any part of this while the lock was held."""
    job, fold, title = fit.job, fit.fold, fit.title
    with job.results.lock(job.spec.name(fold)):
        if job.model.code != job.planned_code:
            raise InputError("The model's code was edited while this job waited. Run the sweep again.")
        if not job.results.has(job.spec, fold):
            set_up_process(job.settings.threads, fit.threads)
            _train(job, fold, title)
        if fold != "final" and (conditions := job.unscored(fold)):
            set_up_process(job.settings.threads, cores)
            score_conditions(job, fold, conditions)
            log.info("%s: scored under %d more conditions", title, len(conditions))
        job.results.forget_failure(job.spec, fold)


def _train(job: Job, fold: Fold, title: str) -> None:
    started = time.monotonic()
    with make_tracker(job.settings).fit(job.results, job.spec, fold) as track, progress(title) as advance:

        def on_epoch(epoch: Epoch) -> None:
            track(epoch)
            advance(int(epoch["epoch"]), job.settings.trainer.max_epochs)

        job.fit(fold, on_epoch)
    outcome, name = "trained", job.task.primary
    if fold != "final":
        outcome = (
            f"{job.task.scores[name].noun} {Record.read(job.results.place(job.spec, fold)).outcomes.score(name):.1%}"
        )
    log.info("%s: %s (%.0f s)", title, outcome, time.monotonic() - started)
