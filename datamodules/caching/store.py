"""One view's arrays on disk: an append-only file of rows, and a file of their keys."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

KEY_BYTES = 32
COMMIT_SECONDS = 2
# Each kind of entry in the cache, and the files that actionbench writes below it.
ENTRIES = {
    r"views/\w+-[0-9a-f]{16}": r"(rows|keys)\.bin",
    r"court/v\d+-seed\d+": r"\w+/player\d+_take\d+\.(mp4|npy|csv)",
    r"file_memos": r"(sightings/|copies-)?[0-9a-f]{32}\.json",
}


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


def cache_entries(cache_dir: Path) -> dict[Path, list[Path]]:
    """Each entry's files. Only what actionbench wrote, since cache_dir may be a folder with other things in it."""
    entries = {}
    for entry in [*sorted(cache_dir.glob("views/*/")), *sorted(cache_dir.glob("court/*/")), cache_dir / "file_memos"]:
        for place, names in ENTRIES.items():
            if re.fullmatch(place, entry.relative_to(cache_dir).as_posix()):
                found = entry.rglob("*")
                entries[entry] = [f for f in found if re.fullmatch(names, f.relative_to(entry).as_posix())]
    return {entry: files for entry, files in entries.items() if files}


def clear_cache(cache_dir: Path) -> None:
    for entry, files in cache_entries(cache_dir).items():
        with Store.lock(entry):
            for file in files:
                file.unlink(missing_ok=True)
            for folder in sorted({entry, *(file.parent for file in files)}, reverse=True):
                with suppress(OSError):  # It holds something else too.
                    folder.rmdir()
