"""Write where a user says, without destroying a file that actionbench did not write."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from actionbench.datamodules.errors import InputError, bullets
from actionbench.datamodules.files.writing import encoded, write_text

LEDGER = ".actionbench-written.json"
OPENING_BYTES = 2**20


def is_vacant(path: Path) -> bool:
    """Whether writing there loses nothing."""
    return not path.exists() or (path.is_file() and not path.stat().st_size)


def refuse_to_replace(paths: Iterable[Path]) -> None:
    if found := [str(path) for path in paths]:
        what = f"{found[0]} exists, and is not" if len(found) == 1 else "These exist, and are not"
        listed = f":{bullets(found)}\n" if len(found) > 1 else ". "
        raise InputError(f"{what} what this command wrote before{listed}Write elsewhere, or move it out of the way.")


def refuse_unless_opening(openings: Mapping[Path, str]) -> None:
    """For outputs that are known by how they begin: each must be vacant, or start with its regular expression."""

    def matches(path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.match(openings[path].encode(), file.read(OPENING_BYTES)))

    refuse_to_replace(path for path in openings if not (is_vacant(path) or (path.is_file() and matches(path))))


class OutputFolder:
    """For outputs that look like a user's own files. A ledger of digests tells which were written, and not edited."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            refuse_to_replace([folder])
        self.folder = folder
        self.written: dict[str, list[str]] = {}
        with suppress(OSError, ValueError, TypeError):
            self.written = dict(json.loads((folder / LEDGER).read_bytes()))

    def is_replaceable(self, name: str, *also: str) -> bool:
        """Whether the file is vacant, is as it was written, or has one of the given digests."""
        path = self.folder / name
        return is_vacant(path) or (
            path.is_file() and _digest(path.read_bytes()) in (*self.written.get(name, []), *also)
        )

    def write(self, texts: Mapping[str, str], outdated: Iterable[str] = ()) -> None:
        """Write all the files or none. Those of the `outdated` that are as they were written are removed."""
        digests = {name: _digest(encoded(text)) for name, text in texts.items()}
        refuse_to_replace(self.folder / name for name in texts if not self.is_replaceable(name, digests[name]))
        for name in set(outdated) - texts.keys():
            if self.is_replaceable(name):
                (self.folder / name).unlink(missing_ok=True)
        # The ledger goes first and keeps earlier digests, so that an interrupted command can run again.
        self.written |= {name: sorted({*self.written.get(name, []), digest}) for name, digest in digests.items()}
        write_text(self.folder / LEDGER, json.dumps(self.written))
        for name, text in texts.items():
            write_text(self.folder / name, text)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
