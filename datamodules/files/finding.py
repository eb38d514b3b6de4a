"""Find the files below a folder, and the one that a typed path means."""

import os
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from natsort import natsort_keygen

from actionbench.datamodules.errors import InputError, LayoutError, bullets
from actionbench.datamodules.files.names import as_text
from actionbench.datamodules.files.patterns import numbered_files

# Folders that archivers and file servers add, with look-alike files inside.
LITTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}


def is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in LITTER


def find_files(root: Path, suffixes: Collection[str], ordered: bool = True) -> list[Path]:
    """Every visible file below `root` with one of the suffixes, in natural order, following links."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    found = []
    for parent, folders, names in os.walk(root, followlinks=True, onerror=refuse):
        here = Path(parent)
        folders[:] = [name for name in folders if is_visible(name) and not _loops(here / name)]
        found += [here / name for name in names if is_visible(name) and Path(name).suffix.lower() in suffixes]
    return in_natural_order(found) if ordered else found


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    natural = cache(natsort_keygen())  # Most parts are folders, which many files share.
    return sorted(paths, key=lambda path: ([*map(natural, path.parts)], path.parts))


def find_samples(root: Path, suffixes: Collection[str], kind: str, ordered: bool = True) -> list[Path]:
    if not root.is_dir():
        raise LayoutError(f"{root} is not a folder." if root.exists() else f"The folder {root} does not exist.")
    if not (found := find_files(root, suffixes, ordered)):
        raise LayoutError(f"{root} holds no {kind} files.")
    return found


class PathFinder:
    """Finds the file that a typed path means. Each folder is listed once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def exact(self, path: Path) -> Path | None:
        """The path, if there is such a file or folder, or it is a pattern that stands for some."""
        # Path.exists raises for a name that is too long.
        return path if os.path.exists(path) or numbered_files(path) else None  # noqa: PTH110

    def alike(self, path: Path) -> Path | None:
        """The only file whose path differs in no more than letter case and how its accents are stored."""
        if self.exact(path) or path.parent == path or not (folder := self.alike(path.parent)):
            return self.exact(path)
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for entry in folder.glob("*"):
                listing.setdefault(as_text(entry.name).casefold(), []).append(entry)
        entries = self._listings[folder].get(as_text(path.name).casefold(), [])
        entries = [entry for entry in entries if as_text(entry.name) == as_text(path.name)] or entries
        return entries[0] if len(entries) == 1 else None


def refuse_misnamed(paths: list[Path]) -> None:
    if paths:
        raise LayoutError(f"These files are not named as the dataset's are:{bullets(list(map(str, paths)))}")


def _loops(folder: Path) -> bool:
    return folder.is_symlink() and any(folder.resolve() == above.resolve() for above in folder.parents)
