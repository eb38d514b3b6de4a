"""Share the cores out. Small fits side by side beat giving each of them every core in turn."""

import math
import os

from actionbench.bench.running.fitting.job import Job

# Values per sample. A tiny step is too brief to share between threads, and several large ones might not fit in memory.
TINY_INPUT, LARGE_INPUT = 2**15, 2**18
MANY_SAMPLES = 10_000


def threads_per_fit(job: Job, cores: int) -> int:
    """The rest of the sweep plays no part, so a fold that is run alone computes the same."""
    on_one_cpu = job.trainer.device.type == "cpu" and job.settings.trainer.devices == 1
    if job.settings.threads != "auto" or not on_one_cpu or os.name != "posix":
        return cores
    size = sum(math.prod(view.input_shape) for view in job.model.views)
    is_many = len(job.dataset.catalog) > MANY_SAMPLES
    if size > LARGE_INPUT or (is_many and not job.model.adapter.uses_trainer):
        return cores
    return 1 if size <= TINY_INPUT and not is_many else max(1, cores // len(job.folds))
