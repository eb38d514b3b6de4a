"""Find new files, pair those of one take, and compute their views in batches."""

import re
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from actionbench.bench.console import progress
from actionbench.bench.data.readers import Readers
from actionbench.datamodules.base.view import View
from actionbench.datamodules.caching.cache import compute
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError, LayoutError

Batch = Sequence[torch.Tensor]  # One tensor per view, as the cache holds it.

BATCH = 16
# How the files of one take end, in each modality.
ENDINGS = re.compile(
    r"[_.-](skeleton|poses?|joints|inertial|imu|acc|accel|accelerometer|color|rgb|video)$", re.IGNORECASE
)


def find_takes(paths: Sequence[Path], readers: Readers, broken: list[str]) -> list[dict[str, Path]]:
    """Each take's file in each modality. Where there are several, files pair up by name."""
    if len(readers) == 1:
        [(modality, reader)] = readers.items()
        return [
            {modality: file}
            for path in paths
            for file in (reader.find(path) if path.is_dir() else reader.files(path)[:1])
        ]
    takes: dict[str, dict[str, Path]] = defaultdict(dict)
    for modality, reader in readers.items():
        for path in paths:
            with suppress(LayoutError):
                for file in (
                    reader.find(path)
                    if path.is_dir()
                    else filter(reader.files(path)[0].__eq__, reader.find(path.parent))
                ):
                    if (other := takes[ENDINGS.sub("", file.stem)].setdefault(modality, file)) != file:
                        raise InputError(f"{file} and {other} share a name, so their partners are unclear.")
    files = (part for take in takes.values() for name, file in take.items() for part in readers[name].files(file))
    used = {path for file in files for path in (file, *file.parents)}
    for path in paths:
        if path not in used:
            cause = f"it holds no {' or '.join(readers)} recording" if path.exists() else "it does not exist"
            broken.append(f"{path}: {cause}")
    for take in takes.values():
        if lacking := sorted(readers.keys() - take.keys()):
            broken.append(f"{next(iter(take.values()))}: the model also needs a {lacking[0]} file of that name")
    if not takes and all(path.exists() for path in paths):
        raise InputError(f"This model needs {' and '.join(readers)} files, and none was given.")
    return [take for take in takes.values() if len(take) == len(readers)]


def view_batches(
    readers: Readers, views: Sequence[View], samples: Sequence[dict[str, Source]], broken: list[str]
) -> Iterator[tuple[list[int], Batch]]:
    """The largest modality streams, and the others wait in memory for it."""
    *small, large = sorted(readers, key=lambda name: sum(v.example.nbytes for v in views if v.modality == name))

    def computed(modality: str) -> Iterator[tuple[int, dict[View, np.ndarray]]]:
        number_of = {sample[modality]: number for number, sample in enumerate(samples)}
        wanted = list(dict.fromkeys(view for view in views if view.modality == modality))
        with progress("Labelling") as advance:
            for done, (source, arrays) in enumerate(compute(readers[modality], dict.fromkeys(number_of, wanted)), 1):
                if isinstance(arrays, InputError):
                    broken.append(str(arrays))
                else:
                    yield number_of[source], dict(arrays)
                advance(done, len(number_of))

    waiting = [dict(computed(modality)) for modality in small]
    paired = ((number, arrays) for number, arrays in computed(large) if all(number in others for others in waiting))
    whole = ((number, ChainMap(arrays, *(others[number] for others in waiting))) for number, arrays in paired)
    while ready := dict(islice(whole, BATCH)):
        yield list(ready), [torch.from_numpy(np.stack([arrays[view] for arrays in ready.values()])) for view in views]
