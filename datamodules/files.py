"""Find files, and write them so that a crash never leaves half of one."""

import json
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from natsort import natsorted

from actionbench.datamodules.errors import InputError, LayoutError, bullets

# Folders that archivers and file servers add, with look-alike files inside.
LITTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}


def is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in LITTER


def find_files(root: Path, suffixes: Collection[str]) -> list[Path]:
    """Every visible file below `root` with one of the suffixes, in natural order, following links."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    found = []
    for parent, folders, names in os.walk(root, followlinks=True, onerror=refuse):
        here = Path(parent)
        folders[:] = [name for name in folders if is_visible(name) and not _loops(here / name)]
        found += [here / name for name in names if is_visible(name) and Path(name).suffix.lower() in suffixes]
    return natsorted(found, key=lambda path: (*path.parts, str(path)))


def find_samples(root: Path, suffixes: Collection[str], kind: str) -> list[Path]:
    if not root.is_dir():
        raise LayoutError(f"{root} is not a folder." if root.exists() else f"The folder {root} does not exist.")
    if not (found := find_files(root, suffixes)):
        raise LayoutError(f"{root} holds no {kind} files.")
    return found


def refuse_misnamed(paths: list[Path]) -> None:
    if paths:
        raise LayoutError(f"These files are not named as the dataset's are:{bullets(list(map(str, paths)))}")


def _loops(folder: Path) -> bool:
    return folder.is_symlink() and any(folder.resolve() == above.resolve() for above in folder.parents)


def sync(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft path that replaces `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        yield draft
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def remembered(memo: Path, find: Callable[[], Any]) -> Any:
    """The plain values that `find` gives, or gave before."""
    with suppress(OSError, ValueError):
        return json.loads(memo.read_bytes())
    write_text(memo, json.dumps(found := find()))
    return found


def write_array(path: Path, array: np.ndarray) -> None:
    with atomic(path) as draft, draft.open("wb") as file:
        np.save(file, array)
