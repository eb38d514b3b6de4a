"""Compute each view of each sample once, and share it between epochs, folds, models and sweeps."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from actionbench.datamodules.base.reader import Reader
from actionbench.datamodules.base.view import View
from actionbench.datamodules.caching.store import Store
from actionbench.datamodules.caching.threads import interleave
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError, unreadable
from actionbench.datamodules.files.digests import digest

Progress = Callable[[int, int], None]
Rows = Callable[[np.ndarray], np.ndarray]
Computed = tuple[Source, Mapping[View, np.ndarray] | InputError]


class ViewError(InputError):
    """A view's code failed, which leaving the sample out would only hide."""


def compute(reader: Reader, wanted: Mapping[Source, Sequence[View]]) -> Generator[Computed]:
    """Compute the wanted views in parallel, reading each file once. Sources come back in any order."""
    by_file = defaultdict(list)
    for source in wanted:
        by_file[source.path].append(source)

    def compute_file(sources: list[Source]) -> Iterator[Computed]:
        views = list(dict.fromkeys(view for source in sources for view in wanted[source]))
        unread = dict.fromkeys(sources)
        try:
            for source, recordings in reader.read(sources, views):
                del unread[source]
                if isinstance(recordings, InputError):
                    yield source, recordings
                else:
                    by_view = dict(zip(views, recordings, strict=True))
                    yield source, _arrays(source, {view: by_view[view] for view in wanted[source]})
        except ViewError:
            raise
        except InputError as error:
            yield from ((source, error) for source in unread)

    return interleave(compute_file, list(by_file.values()))


def _arrays(source: Source, recordings: Mapping[View, object]) -> Mapping[View, np.ndarray] | InputError:
    """A view refuses one sample by raising InputError. Any other error is a fault of the view, and stops the work."""
    arrays = {}
    for view, recording in recordings.items():
        try:
            arrays[view] = _checked(view, recording)
        except InputError as error:
            return InputError(f"{source.place}: {error}")
        except Exception as error:
            raise ViewError(
                f"{source.place}: {type(view).__name__} failed with {type(error).__name__}: {error}"
            ) from error
    return arrays


def _checked(view: View, recording: object) -> np.ndarray:
    array, example = view.compute(recording), view.example
    if (array.shape, array.dtype) != (example.shape, example.dtype):
        raise ValueError(
            f"{type(view).__name__} gave {array.dtype} {array.shape} after {example.dtype} {example.shape}. "
            "A view gives the same shape and type for every sample."
        )
    return array


def refuse_broken(broken: Mapping[Source, str]) -> None:
    if broken:
        raise InputError(unreadable(sorted(set(broken.values()))))


@dataclass(frozen=True)
class ViewCache:
    folder: Path
    keeps_views: bool = True  # When false, only summaries are stored and each batch is decoded anew.

    def fill(
        self,
        reader: Reader,
        views: Sequence[View],
        sources: Sequence[Source],
        progress: Progress | None = None,
    ) -> dict[Source, str]:
        """Store what is missing, and return the cause for each source that cannot be read."""
        stores = {view: self._store(reader, view) for view in views if self.keeps_views or view.is_summary}
        if not _missing(stores, sources):
            return {}
        broken = {}
        with ExitStack() as stack:
            for folder in sorted(store.folder for store in stores.values()):
                stack.enter_context(Store.lock(folder))
            # Another sweep may have done the work while this one waited.
            wanted = _missing(stores, sources)
            self._check_space(wanted)
            append = {view: stack.enter_context(store.appending()) for view, store in stores.items()}
            for done, (source, arrays) in enumerate(stack.enter_context(closing(compute(reader, wanted))), 1):
                if isinstance(arrays, InputError):
                    broken[source] = str(arrays)
                else:
                    for view, array in arrays.items():
                        append[view](source.key, array)
                if progress:
                    progress(done, len(wanted))
        return broken

    def rows(self, reader: Reader, view: View, sources: Sequence[Source]) -> Rows:
        """A function from positions in `sources` to their stacked arrays. Call `fill` first."""
        if self.keeps_views or view.is_summary:
            stored, row_of = self._store(reader, view).open()
            rows = np.array([row_of[source.key] for source in sources])
            return lambda positions: np.asarray(stored[rows[positions]])
        return lambda positions: compute_now(reader, [view], [sources[i] for i in positions])[0]

    def _store(self, reader: Reader, view: View) -> Store:
        name = f"{type(view).__name__}-{digest(reader.key, view.key)[:16]}"
        return Store(self.folder / "views" / name, view.example)

    def _check_space(self, wanted: Mapping[Source, Sequence[View]]) -> None:
        needed = sum(view.example.nbytes for views in wanted.values() for view in views)
        free = shutil.disk_usage(self.folder).free
        if needed > free:
            raise InputError(
                f"The cache needs {needed / 1e9:.2f} GB, and {self.folder} has {free / 1e9:.2f} GB free. "
                "Choose another cache_dir, or pass cache_views=false to decode in every epoch instead."
            )


def compute_now(reader: Reader, views: Sequence[View], sources: Sequence[Source]) -> list[np.ndarray]:
    """One stacked array per view, without the cache."""
    results = dict(compute(reader, dict.fromkeys(sources, views)))
    refuse_broken({source: str(found) for source, found in results.items() if isinstance(found, InputError)})
    arrays = {source: found for source, found in results.items() if not isinstance(found, InputError)}
    return [np.stack([arrays[source][view] for source in sources]) for view in views]


def _missing(stores: Mapping[View, Store], sources: Sequence[Source]) -> dict[Source, list[View]]:
    stored = {view: set(store.stored_keys()) for view, store in stores.items()}
    keys = {source: source.key for source in sources}
    wanted = {source: [view for view in stores if key not in stored[view]] for source, key in keys.items()}
    return {source: views for source, views in wanted.items() if views}
