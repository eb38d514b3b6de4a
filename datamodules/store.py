"""One view's arrays on disk: an append-only file of rows, and a file of their keys."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock

KEY_BYTES = 32
COMMIT_SECONDS = 2


class Store:
    """A key is written only after its row is on disk, and only rows that both files hold count.

    So a crash, a full disk or a truncated file loses rows, and never yields a wrong one.
    """

    def __init__(self, folder: Path, example: np.ndarray) -> None:
        self.folder = folder
        self.example = example
        self.rows_file, self.keys_file = folder / "rows.bin", folder / "keys.bin"

    @staticmethod
    def lock(folder: Path) -> FileLock:
        return FileLock(folder.with_suffix(".lock"))

    def stored_keys(self) -> list[str]:
        try:
            # The size is read first: a repair cuts the keys before it adds rows.
            whole_rows = self.rows_file.stat().st_size // self.example.nbytes
            text = self.keys_file.read_bytes().decode("latin-1")
        except FileNotFoundError:
            return []
        count = min(whole_rows, len(text) // KEY_BYTES)
        return [text[row * KEY_BYTES : (row + 1) * KEY_BYTES] for row in range(count)]

    def open(self) -> tuple[np.ndarray, dict[str, int]]:
        """The mapped rows, and the row of each key."""
        keys = self.stored_keys()
        shape = (len(keys), *self.example.shape)
        rows = np.memmap(self.rows_file, self.example.dtype, "r", shape=shape)
        return rows, {key: row for row, key in enumerate(keys)}

    @contextmanager
    def appending(self) -> Iterator[Callable[[str, np.ndarray], None]]:
        """Yield a function that adds a row. The caller holds the lock."""
        self.folder.mkdir(parents=True, exist_ok=True)
        count = len(self.stored_keys())
        pending: list[str] = []
        committed_at = time.monotonic()
        with self.keys_file.open("ab") as keys, self.rows_file.open("ab") as rows:
            keys.truncate(count * KEY_BYTES)
            rows.truncate(count * self.example.nbytes)

            def commit() -> None:
                nonlocal committed_at
                rows.flush()
                os.fsync(rows.fileno())
                text = "".join(pending)
                pending.clear()
                keys.write(text.encode())
                keys.flush()
                committed_at = time.monotonic()

            def append(key: str, array: np.ndarray) -> None:
                rows.write(array.tobytes())
                pending.append(key)
                if time.monotonic() - committed_at > COMMIT_SECONDS:
                    commit()

            yield append
            commit()


def cache_entries(cache_dir: Path) -> list[Path]:
    """Only what actionbench made, in case cache_dir is a folder with other things in it."""
    patterns = ("views/*-" + "[0-9a-f]" * 16 + "/", "court/v*-seed*/", "file_memos/")
    return [entry for pattern in patterns for entry in sorted(cache_dir.glob(pattern))]


def clear_cache(cache_dir: Path) -> None:
    for entry in cache_entries(cache_dir):
        with Store.lock(entry):
            shutil.rmtree(entry)
