"""Run generators side by side. Decoding and image operations release the GIL, so threads suffice."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from itertools import islice

import cv2
import torch
from threadpoolctl import ThreadpoolController

# Results per turn: enough to make a turn worth its overhead, and few enough to keep memory flat.
TURN = 4

_thread_pools = cache(ThreadpoolController)


def interleave[Task, Result](work: Callable[[Task], Iterator[Result]], tasks: Sequence[Task]) -> Generator[Result]:
    """Yield all that `work` yields for each task, on as many threads as torch has."""
    threads = torch.get_num_threads()
    # Views that run a network share the cores out. The setting is per thread, but new threads inherit the latest.
    pool = ThreadPoolExecutor(threads, "actionbench", _limit_torch, (max(1, threads // max(1, len(tasks))),))
    waiting = (work(task) for task in tasks)
    running: dict[Future[list[Result]], Iterator[Result]] = {}

    def start(stream: Iterator[Result]) -> None:
        running[pool.submit(list, islice(stream, TURN))] = stream

    # Threads inside each thread would only get in each other's way.
    blas, opencv_threads = _thread_pools().limit(limits=1, user_api="blas"), cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        for stream in islice(waiting, 2 * threads):
            start(stream)
        while running:
            for turn in wait(running, return_when=FIRST_COMPLETED).done:
                stream, results = running.pop(turn), turn.result()
                if following := stream if len(results) == TURN else next(waiting, None):
                    start(following)
                yield from results
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        blas.restore_original_limits()
        cv2.setNumThreads(opencv_threads)
        torch.set_num_threads(threads)


def _limit_torch(threads: int) -> None:
    torch.get_num_threads()  # A thread's first call sets it up, which would undo the limit later.
    torch.set_num_threads(threads)
