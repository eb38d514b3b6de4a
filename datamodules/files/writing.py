"""Write files so that a crash never leaves half of one."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np

from actionbench.datamodules.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def sync(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft path that replaces `path` once it is whole."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file's name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        yield draft
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def encoded(text: str) -> bytes:
    """UTF-8, in which a path that is not keeps its own bytes."""
    return text.encode("utf-8", "surrogateescape")


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_bytes(encoded(text))


def remembered(memo: Path, find: Callable[[], Any]) -> Any:
    """The plain values that `find` gives, or gave before."""
    with suppress(OSError, ValueError):
        return json.loads(memo.read_bytes())
    write_text(memo, json.dumps(found := find()))
    return found


def write_array(path: Path, array: np.ndarray) -> None:
    with atomic(path) as draft, draft.open("wb") as file:
        np.save(file, array)


def as_csv(table: pd.DataFrame) -> str:
    return table.to_csv(index=False, lineterminator="\n")
