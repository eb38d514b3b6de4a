"""Set this process up for fast training, and describe what it runs on."""

import ctypes
import os
import platform
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import cv2
import joblib
import torch
from threadpoolctl import threadpool_limits

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
PACKAGES = ("actionbench", "torch", "pytorch-lightning", "scikit-learn", "numpy", "av")
# Read before a job changes it. It honours OMP_NUM_THREADS.
DEFAULT_THREADS = torch.get_num_threads()


def available_cores() -> int:
    return int(os.environ.get("SLURM_CPUS_PER_TASK") or min(DEFAULT_THREADS, joblib.cpu_count()))


def set_up_process(wanted: int | Literal["auto"], cores: int) -> None:
    threads = cores if wanted == "auto" else wanted
    # These quiet the processes that DDP spawns. It mistakes a one-channel kernel's layout for another.
    os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
    os.environ.setdefault("PYTHONWARNINGS", "ignore:Grad strides do not match")
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    threadpool_limits(threads)
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        # Otherwise each large tensor goes back to the kernel, and is faulted in again on the next step.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 2**30)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def clock() -> float:
    """Seconds. A fit on one thread may be sharing its core, so there only its own time counts."""
    is_alone = torch.get_num_threads() > 1 or torch.cuda.is_initialized()
    return time.perf_counter() if is_alone else time.process_time()


def describe_machine() -> dict[str, str]:
    return _software_and_processor() | {"threads": str(torch.get_num_threads())}


@cache
def _software_and_processor() -> dict[str, str]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    versions = {name: version(name) for name in PACKAGES}
    return {"python": platform.python_version(), **versions, "processor": processor}
