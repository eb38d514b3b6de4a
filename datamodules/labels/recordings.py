"""Find the recording that a manifest names, by its path or by as much of its path as is here."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from actionbench.datamodules.base.reader import Reader
from actionbench.datamodules.errors import InputError, LayoutError
from actionbench.datamodules.files.finding import PathFinder
from actionbench.datamodules.files.names import as_text
from actionbench.datamodules.labels.spelling import plain_spelling, split_named_in

Find = Callable[[Path], list[Path]]
WHOLE_PATH, DEEPEST = 10_000, 50

_plain = lru_cache(10_000)(plain_spelling)


class Recording(NamedTuple):
    path: Path
    name: str  # Below the root.
    agreement: int  # How many of the last parts of the written path are its own. 0 if nothing was found.
    is_hinted: bool = False  # Others have that name too.


@dataclass(frozen=True)
class Namesakes:
    """The recordings that one written path could mean."""

    names: list[str]

    @cached_property
    def suffixes(self) -> set[str]:
        return {_split_suffix(name)[1] for name in self.names}

    def fitting(self, hints: Sequence[str]) -> list[str]:
        """Those in folders of these names, as far as there are any."""
        fitting: set[str] = set()
        for hint in filter(None, hints) if len(self.names) > 1 else []:
            inside = self._by_folder.get(_plain(hint), set())
            fitting = fitting & inside or fitting or inside
        return sorted(fitting) or self.names

    @cached_property
    def _by_folder(self) -> dict[str, set[str]]:
        names = defaultdict(set)
        for name in self.names:
            for folder in (*map(_plain, name.split("/")[:-1]), _split_of(name)):
                names[folder].add(name)
        return names


class Recordings:
    """Those of one modality. The first folder is the root, which is walked only if a path leads nowhere."""

    def __init__(self, folders: Sequence[Path], modality: str, find: Find | None, reader: Reader | None) -> None:
        self.folders, self.modality, self.reader = folders, modality, reader
        self._find, self._finder = find, PathFinder()
        self._by_ending: dict[str, dict[tuple[str, ...], list[str]]] = {}
        self._namesakes: dict[tuple[object, ...], Namesakes] = {}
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
        namesakes, agreement = self._ending_alike(written, split, is_export)
        if exact and (not namesakes.names or _split_suffix(exact.name)[1] in namesakes.suffixes):
            return exact
        is_hinted, fitting = len(namesakes.names) > 1, namesakes.fitting(hints)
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

    def _ending_alike(self, written: str, split: str, is_export: bool) -> tuple[Namesakes, int]:
        """The names that share most of their end with the written path. Only an export's may differ before that."""
        *folders, last = _key(_tidied(written)).split("/")
        stem, suffix = (last, "") if is_export and last in self._by_stem else _split_suffix(last)
        endings = self._endings(stem)
        tried = range(max(0, len(folders) - DEEPEST), len(folders) + 1) if is_export else [0]
        ending = next((tuple(folders[n:]) for n in tried if tuple(folders[n:]) in endings), None)
        if ending is None:
            return Namesakes([]), 0
        if not (namesakes := self._namesakes.get(key := (ending, stem, suffix, split, is_export))):
            names = [name for name in endings[ending] if not split or _split_of(name) in ("", split)]
            namesakes = Namesakes([name for name in names if _key(name).endswith(suffix)] or names * is_export)
            if len(endings[ending]) > 1:
                self._namesakes[key] = namesakes
        return namesakes, len(ending) + 1

    def _endings(self, stem: str) -> dict[tuple[str, ...], list[str]]:
        """The names of one stem, by their last folder, their last two, and so on."""
        if stem in self._by_ending:
            return self._by_ending[stem]
        names, endings = self._by_stem.get(stem, []), defaultdict(list)
        for name in names:
            folders = _key(name).split("/")[:-1]
            for first in range(len(folders) + 1):
                endings[tuple(folders[first:])].append(name)
        return self._by_ending.setdefault(stem, endings) if len(names) > 1 else endings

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


def _tidied(written: str) -> str:
    return "/" * written.startswith("/") + "/".join(part for part in written.split("/") if part not in ("", "."))


def _joined(folder: str, name: str) -> str:
    return os.path.normpath(os.path.join(folder, name))  # noqa: PTH118


def _below(path: str, folder: str) -> str | None:
    prefix = folder.rstrip(os.sep) + os.sep
    return path[len(prefix) :].replace(os.sep, "/") if path.startswith(prefix) else None
