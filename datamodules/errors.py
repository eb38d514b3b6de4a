"""The error that a user can fix, and the pieces its messages share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from types import ModuleType


class InputError(Exception):
    """A mistake in the user's files or settings. The command line shows it without a traceback."""


class LayoutError(InputError):
    """A folder is not laid out as expected. The dataset's own description completes the message."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """Name the nearest choice, or list them when none is near."""
    known = sorted(choices)
    if near := get_close_matches(word, known, n=1):
        return f"Did you mean {near[0]}?"
    return f"Choose from: {', '.join(known[:30])}{', ...' if len(known) > 30 else '.'}"


def bullets(lines: Sequence[str], most: int | None = 20) -> str:
    shown = [f"\n  - {line}" for line in lines[:most]]
    rest = len(lines) - len(shown)
    return "".join(shown) + (f"\n  ... and {rest} more" if rest else "")


def unreadable(causes: Sequence[str]) -> str:
    return f"These cannot be read:{bullets(causes, most=None)}" if causes else ""


def all_or_errors[Item, Outcome](step: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """Take the step for every item, so that one attempt shows all the mistakes."""
    outcomes, errors = [], {}
    for item in items:
        try:
            outcomes.append(step(item))
        except InputError as error:
            errors[str(error)] = error
    if len(errors) > 1:
        raise InputError(f"{len(errors)} problems:{bullets(list(errors))}")
    for only in errors.values():
        raise only
    return outcomes


@contextmanager
def readable(path: Path, part: str = "") -> Iterator[None]:
    """Name the file in whatever its parser raises. Each library has its own errors for damage."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(": ".join(filter(None, [str(path), part, cause]))) from error


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs the {extra} extra ({error}). In actionbench's folder, run: pip install '.[{extra}]'"
        ) from error
