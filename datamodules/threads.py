"""Run generators side by side. Decoding and image operations release the GIL, so threads suffice."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

import torch

Task = TypeVar("Task")
Result = TypeVar("Result")

# Results per turn: enough to make a turn worth its overhead, and few enough to keep memory flat.
TURN = 4


def interleave(work: Callable[[Task], Iterator[Result]], tasks: Sequence[Task]) -> Generator[Result, None, None]:
    """Yield all that `work` yields for each task, on as many threads as torch has."""
    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(threads)
    waiting = (work(task) for task in tasks)
    running: dict[Future[list[Result]], Iterator[Result]] = {}

    def start(stream: Iterator[Result]) -> None:
        running[pool.submit(list, islice(stream, TURN))] = stream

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
