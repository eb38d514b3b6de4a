"""Hashes of settings and of files."""

import hashlib
import json
import time
from collections.abc import Collection, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from actionbench.datamodules.files.finding import find_files
from actionbench.datamodules.files.patterns import numbered_files
from actionbench.datamodules.files.writing import write_text

# A file this young could change again without its timestamps moving.
SETTLE_SECONDS = 2


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def state_of(path: Path) -> Hashable:
    """A value that stays the same only while the file, or the folder's list of names, does."""
    with suppress(OSError):
        if abs(time.time() - (stat := path.stat()).st_ctime) > SETTLE_SECONDS:
            return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    return object()


def file_digests(paths: Collection[Path], memo_file: Path) -> dict[Path, str]:
    """Hash files by content, reading only those that changed since `memo_file` was written.

    A folder is a recording with a JSON file per frame, and a pattern such as img_%05d.jpg is one with a picture per
    frame. A path with nothing to read gets a digest of its name, and its reader reports the cause.
    """
    memo: dict[str, str] = {}
    with suppress(OSError, ValueError):
        memo = json.loads(memo_file.read_bytes())
    settled: dict[str, str] = {}

    def content(path: Path) -> str:
        try:
            if path.is_dir() and (files := find_files(path, {".json"})):
                return digest([(file.name, content(file)) for file in files])
            if pictures := numbered_files(path):
                return digest([(number - next(iter(pictures)), content(file)) for number, file in pictures.items()])
            stat = path.stat()
            state = f"{path}:{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
            value = memo.get(state) or _hash_file(path)
        except OSError:
            return digest("unreadable", str(path.absolute()))
        if time.time() - stat.st_ctime > SETTLE_SECONDS:
            settled[state] = value
        return value

    with ThreadPoolExecutor(4) as pool:
        digests = dict(zip(paths, pool.map(content, paths), strict=True))
    if settled != memo:
        write_text(memo_file, json.dumps(settled))
    return digests


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
