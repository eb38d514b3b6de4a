"""Hashes of settings and of files."""

import hashlib
import json
import time
from collections.abc import Callable, Collection, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.finding import find_files
from actionbench.datamodules.files.pictures import numbered_pictures, picture_files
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


def file_digests(paths: Collection[Path], memo_file: Path, videos: Collection[Path] = ()) -> dict[Path, str]:
    """Hash files by content, reading only those that changed since `memo_file` was written.

    A folder is a recording with a JSON file or a picture per frame, and so is a pattern such as img_%05d.jpg.
    Pictures beside JSON files count only for `videos`. A path with nothing to read gets a digest of its name, and its
    reader reports the cause.
    """
    memo: dict[str, str] = {}
    with suppress(OSError, ValueError):
        memo = json.loads(memo_file.read_bytes())
    settled: dict[str, str] = {}

    def remembered(path: Path, files: list[Path], compute: Callable[[Path], str]) -> str:
        stats = {file: file.stat() for file in files}
        states = [f"{file}:{s.st_ino}:{s.st_size}:{s.st_mtime_ns}:{s.st_ctime_ns}" for file, s in stats.items()]
        state = states[0] if files == [path] else digest(str(path), states)
        value = memo.get(state) or compute(path)
        if time.time() - max(stat.st_ctime for stat in stats.values()) > SETTLE_SECONDS:
            settled[state] = value
        return value

    def of_file(file: Path) -> str:
        return remembered(file, [file], _hash_file)

    def content(path: Path) -> str:
        try:
            parts = []
            if path.is_dir() and (files := find_files(path, {".json"})):
                parts.append(digest([(file.name, of_file(file)) for file in files]))
            if (not parts or path in videos) and (pictures := picture_files(path)):
                parts.append(remembered(path, pictures, _hash_pictures))
            return digest(*parts) if len(parts) > 1 else parts[0] if parts else of_file(path)
        except OSError:
            return digest("unreadable", str(path.absolute()))

    with ThreadPoolExecutor(4) as pool:
        digests = dict(zip(paths, pool.map(content, paths), strict=True))
    if settled != memo:
        write_text(memo_file, json.dumps(settled))
    return digests


def _hash_pictures(path: Path) -> str:
    """In the order shown, whatever they are named."""
    try:
        pictures = numbered_pictures(path)
    except InputError:
        return digest("unreadable", str(path.absolute()))
    return digest([(number, _hash_file(file)) for number, file in enumerate(pictures.values())])


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
