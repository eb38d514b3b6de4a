"""Run small fits side by side, in forks of this process. That beats giving each of them every core in turn."""

import ctypes
import math
import multiprocessing
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch

from actionbench.bench.config.settings import locate
from actionbench.bench.running.job import Job
from actionbench.bench.running.tracking import Tracker

# Values per sample. A tiny step is too brief to share between threads, and several large ones might not fit in memory.
TINY_INPUT, LARGE_INPUT = 2**15, 2**18
MANY_SAMPLES = 10_000
PR_SET_PDEATHSIG = 1


def threads_per_fit(job: Job, cores: int) -> int:
    """The rest of the sweep plays no part, so a fold that is run alone computes the same."""
    if job.settings.threads != "auto" or not _can_fork(job):
        return cores
    size = sum(math.prod(view.input_shape) for view in job.model.views)
    is_many = len(job.dataset.catalog) > MANY_SAMPLES
    if size > LARGE_INPUT or (is_many and not job.model.is_neural):
        return cores
    return 1 if size <= TINY_INPUT and not is_many else max(1, cores // len(job.folds))


def _can_fork(job: Job) -> bool:
    """A GPU's context and a logger's connection would not survive it."""
    on_one_cpu = not torch.cuda.is_available() and job.settings.trainer.devices == 1
    is_unlogged = locate(job.settings.logger["_target_"]) is Tracker
    return sys.platform == "linux" and on_one_cpu and is_unlogged and not multiprocessing.current_process().daemon


def side_by_side(task: Callable[[int], object], count: int, threads: int, cores: int) -> None:
    """Call `task` with each number below `count`. A fork that is killed leaves its task undone."""
    context = multiprocessing.get_context("fork")
    taken = context.Value("i", 0)

    def take_turns(turns: int) -> None:
        for _ in range(turns):
            with taken.get_lock():
                number = taken.value
                taken.value += 1
            if number >= count:
                return
            task(number)

    def live(turns: int) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        # The forked thread would wait for ever on its parent's OpenMP threads. A new one gets its own.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(take_turns, turns).result()

    slots = min(count, cores // threads)
    # What would leave cores idle in a last round joins the first.
    spare = count % slots if threads == 1 else 0
    forks = [context.Process(target=live, args=(turns,)) for turns in [1] * spare + [count] * slots]
    try:
        for fork in forks:
            fork.start()
        for fork in forks:
            fork.join()
    finally:
        for fork in filter(context.Process.is_alive, forks):
            fork.kill()
