"""Find the recording that a manifest names, by its path or by as much of its path as is here."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from actionbench.datamodules.base.reader import Reader
from actionbench.datamodules.errors import InputError, LayoutError
from actionbench.datamodules.files.finding import PathFinder
from actionbench.datamodules.files.names import as_text
from actionbench.datamodules.labels.spelling import plain_spelling, split_named_in

Find = Callable[[Path], list[Path]]
WHOLE_PATH = 10_000


class Recording(NamedTuple):
    path: Path
    name: str  # Below the root.
    agreement: int  # How many of the last parts of the written path are its own. 0 if nothing was found.
    is_hinted: bool = False  # Others have that name too.


class Recordings:
    """Those of one modality. The first folder is the root, which is walked only if a path leads nowhere."""

    def __init__(self, folders: Sequence[Path], modality: str, find: Find | None, reader: Reader | None) -> None:
        self.folders, self.modality, self.reader = folders, modality, reader
        self._find, self._finder = find, PathFinder()
        self._listings: dict[str, set[str]] = {}
        self._bases: dict[tuple[Path, str], tuple[list[str], str]] = {}

    @cached_property
    def names(self) -> list[str]:
        try:
            paths = self._find(self.folders[0]) if self._find else []
        except LayoutError:
            return []
        return [_below(str(path), str(self.folders[0])) or "" for path in paths]

    @cached_property
    def uploaded(self) -> dict[str, str]:
        """By the name that a web server gives each on upload, without spaces and brackets. Only where that is clear."""
        names = defaultdict(list)
        for name in self.names:
            names[re.sub(r"[^-\w.]", "", as_text(name).rpartition("/")[2].replace(" ", "_"))].append(name)
        return {uploaded: found[0] for uploaded, found in names.items() if len(found) == 1}

    def has(self, stem: str) -> bool:
        return _key(stem) in self._by_stem

    def locate(
        self, written: str, manifest: Path, split: str = "", hints: tuple[str, ...] = (), is_export: bool = False
    ) -> Recording:
        """A tool's export holds the paths of another computer, and names the video also for joints and sensors.

        Of several files with one name, the hints choose the one in a folder that is named for its label or split.
        """
        written = written.replace("\\", "/")
        bases, root = self._folders_for(manifest, split)
        exact = self._at_path(written, bases, root)
        if exact and not is_export:
            return exact
        fitting, agreement = self._ending_alike(written, is_export)
        suffixes = {_split_suffix(name)[1] for name in fitting}
        if exact and (not fitting or _split_suffix(exact.name)[1] in suffixes):
            return exact
        if split:
            fitting = [name for name in fitting if _split_of(name) in ("", split)]
        is_hinted = len(fitting) > 1
        for hint in filter(None, hints * is_hinted):
            fitting = [name for name in fitting if plain_spelling(hint) in _folders_of(name)] or fitting
        if len(fitting) > 1:
            raise InputError(
                f"{written} could be {fitting[0]} or {fitting[1]}. Pass the folder of the right one as dataset.root."
            )
        if fitting:
            return Recording(Path(_joined(str(self.folders[0]), fitting[0])), as_text(fitting[0]), agreement, is_hinted)
        missing = Path(root, written)
        return exact or Recording(missing, as_text(_below(str(missing), root) or _tidied(written)), 0)

    def _folders_for(self, manifest: Path, split: str) -> tuple[list[str], str]:
        """Where to try a relative path: in folders named for its split, in the root, then beside the manifest."""
        if (manifest, split) not in self._bases:
            inside = sorted(self.folders[0].iterdir()) if split else []
            folders = [*(path for path in inside if split_named_in(path.name) == split), *self.folders, manifest.parent]
            root = next((path for path in folders if not split or split_named_in(path.name) != split), folders[0])
            self._bases[manifest, split] = list(dict.fromkeys(map(str, folders))), str(root)
        return self._bases[manifest, split]

    def _at_path(self, written: str, bases: list[str], root: str) -> Recording | None:
        # Text in place of paths, which take ten times as long to join.
        paths = {base: _joined(base, written) for base in bases}
        for find in (self._exact, self._alike):
            for base in bases:
                if path := find(paths[base]):
                    name = _below(path, root) or _below(path, base) or _tidied(written)
                    return Recording(Path(path), as_text(name), WHOLE_PATH)
        return None

    def _exact(self, path: str) -> str:
        is_there = self._finder.exact(Path(path)) if "%" in path else os.path.exists(path)  # noqa: PTH110
        return path if is_there else ""

    def _alike(self, path: str) -> str:
        """Most paths that do not exist are like none, which one look at their folder's names shows."""
        folder, name = os.path.split(path)
        if folder not in self._listings:
            found = self._finder.alike(Path(folder))
            self._listings[folder] = {_key(entry.name) for entry in found.glob("*")} if found else set()
        return str(self._finder.alike(Path(path)) or "") if _key(name) in self._listings[folder] else ""

    def _ending_alike(self, written: str, is_export: bool) -> tuple[list[str], int]:
        """The names that share most of their end with the written path. Only an export's may differ before that."""
        *folders, last = _key(_tidied(written)).split("/")
        stem, suffix = _split_suffix(last)
        named = self._by_stem.get(stem, [])
        same = [name for name in named if _key(name).endswith(suffix)]
        by_agreement = defaultdict(list)
        for name in same or (self._by_stem.get(last, named) if is_export else []):
            pairs = zip(reversed(folders), reversed(_key(name).split("/")[:-1]), strict=False)
            shared = [one == other for one, other in pairs]
            by_agreement[1 + [*shared, False].index(False)].append(name)
        best = max(by_agreement, default=0)
        return by_agreement[best] if is_export or best > len(folders) else [], best

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.names:
            names[_split_suffix(_key(name.rpartition("/")[2]))[0]].append(name)
        return dict(names)


def _key(name: str) -> str:
    return as_text(name).casefold()


def _split_suffix(name: str) -> tuple[str, str]:
    """The end of `take.2` or of `scene 1. left` is no suffix."""
    stem, dot, suffix = name.rpartition(".")
    is_suffix = dot and suffix.isalnum() and not suffix.isdigit() and len(suffix) <= 8
    return (stem, f".{suffix.casefold()}") if is_suffix else (name, "")


def _split_of(name: str) -> str:
    return split_named_in(name.partition("/")[0]) if "/" in name else ""


def _folders_of(name: str) -> list[str]:
    return [*map(plain_spelling, name.split("/")[:-1]), _split_of(name)]


def _tidied(written: str) -> str:
    return "/" * written.startswith("/") + "/".join(part for part in written.split("/") if part not in ("", "."))


def _joined(folder: str, name: str) -> str:
    return os.path.normpath(os.path.join(folder, name))  # noqa: PTH118


def _below(path: str, folder: str) -> str | None:
    prefix = folder.rstrip(os.sep) + os.sep
    return path[len(prefix) :].replace(os.sep, "/") if path.startswith(prefix) else None
