"""torch's global settings for precision and determinism, changed only while they are needed."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch


class _FullFp32:
    """Within it, fp32 is not rounded to TF32, which is cuDNN's default. The last thread to leave restores that."""

    def __init__(self) -> None:
        self._lock, self._users, self._undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo.enter_context(_ieee())
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


full_fp32 = _FullFp32()


@contextmanager
def _ieee() -> Iterator[None]:
    backends: Any = torch.backends
    operators = backends.cudnn.conv, backends.cudnn.rnn, backends.cuda.matmul, backends.mkldnn.matmul
    before = [operator.fp32_precision for operator in operators]
    # `cudnn.flags` raises unless this older switch agrees with the newer ones.
    backends.cudnn.allow_tf32 = False
    for operator in operators:
        operator.fp32_precision = "ieee"
    try:
        yield
    finally:
        backends.cudnn.allow_tf32 = before[0] == "tf32"
        for operator, precision in zip(operators, before, strict=True):
            operator.fp32_precision = precision


@contextmanager
def deterministic(strict: bool) -> Iterator[None]:
    """Use deterministic algorithms. Fused attention has one only if `strict`, where operators without one raise."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS reads it once, so it stays.
    with preserved_determinism():
        torch.use_deterministic_algorithms(True, warn_only=not strict)
        torch.backends.cudnn.benchmark = False
        yield


@contextmanager
def preserved_determinism() -> Iterator[None]:
    before = torch.are_deterministic_algorithms_enabled(), torch.is_deterministic_algorithms_warn_only_enabled()
    benchmark = torch.backends.cudnn.benchmark
    try:
        yield
    finally:
        if before != (
            torch.are_deterministic_algorithms_enabled(),
            torch.is_deterministic_algorithms_warn_only_enabled(),
        ):
            torch.use_deterministic_algorithms(before[0], warn_only=before[1])  # Its first call imports the compiler.
        torch.backends.cudnn.benchmark = benchmark
