"""The terminal: notices and progress on stderr, results on stdout, and no noise from libraries."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

log = logging.getLogger("actionbench")
notices = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

LOGGED_PROGRESS_SECONDS = 30


class _Notices(logging.Handler):
    def emit(self, metadata: logging.LogRecord) -> None:
        notices.print(metadata.getMessage(), style="yellow" if metadata.levelno >= logging.WARNING else None)


def take_over_output() -> None:
    if not log.handlers:
        log.addHandler(_Notices())
        log.setLevel(logging.INFO)
        log.propagate = False
    for library in ("hydra.utils", "torch.onnx", "matplotlib", "fontTools", "bs4"):
        logging.getLogger(library).setLevel(logging.CRITICAL)


def hide_progress() -> None:
    """For processes that share a terminal, whose bars would overwrite each other."""
    notices.is_interactive = False


def results_console() -> Console:
    """Tables that go to a file or a pipe are never squeezed."""
    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 400)


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of (done, total) that draws a bar, or writes a line now and then where there is no terminal."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    bar = Progress(*columns, console=notices, transient=True, refresh_per_second=4)
    task = bar.add_task(title)
    logged_at = time.monotonic()

    def advance(done: int, total: int) -> None:
        nonlocal logged_at
        if notices.is_interactive:
            bar.update(task, completed=done, total=total)
            bar.start()
        elif time.monotonic() - logged_at > LOGGED_PROGRESS_SECONDS:
            log.info("%s: %d of %d", title, done, total)
            logged_at = time.monotonic()

    try:
        yield advance
    finally:
        if notices.is_interactive:
            bar.stop()
