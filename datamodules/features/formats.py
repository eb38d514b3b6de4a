"""Open one array of a NumPy, safetensors or PyTorch file. No code of the file runs, and sizes are checked first."""

import math
import pickle
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import IO
from zipfile import ZipFile, is_zipfile

import numpy as np
import torch
from numpy.lib import format as npy
from safetensors import safe_open

from actionbench.datamodules.errors import readable

MOST_GIGABYTES = 8  # Of a file that is unpacked into memory. A .npy file is mapped, and has no such limit.
USUAL_NAMES = ("features", "feature", "feats", "feat", "embeddings", "embedding")

Array = np.ndarray | torch.Tensor


def open_array(path: Path, name: str | None) -> Array:
    """Still in the file's own type, and mapped where the format allows, so that taking one row is cheap."""
    with readable(path):
        if path.suffix.lower() not in FORMATS:
            path.stat()
            raise ValueError(f"features are read from {', '.join(FORMATS)} files")
        return FORMATS[path.suffix.lower()](path, name)


def as_floats(array: Array) -> np.ndarray:
    if array.is_complex() if isinstance(array, torch.Tensor) else array.dtype.kind not in "fiub":
        raise ValueError(f"it holds {array.dtype}, not real numbers")
    with np.errstate(over="ignore"):
        return array.detach().float().numpy() if isinstance(array, torch.Tensor) else np.array(array, np.float32)


def _npy(path: Path, name: str | None) -> Array:
    with path.open("rb") as file:
        _declared_bytes(file)
    return np.asarray(npy.open_memmap(path, "r"))


def _npz(path: Path, name: str | None) -> Array:
    with ZipFile(path) as archive:
        members = {member.removesuffix(".npy"): member for member in archive.namelist()}
        with archive.open(members[_chosen(members, name)]) as file:
            _check_bytes(_declared_bytes(file))
            file.seek(0)
            return npy.read_array(file)


def _safetensors(path: Path, name: str | None) -> Array:
    _check_bytes(path.stat().st_size)
    with safe_open(path, "pt") as file:
        return file.get_tensor(_chosen(file.keys(), name))


def _torch(path: Path, name: str | None) -> Array:
    _check_bytes(path.stat().st_size)
    if is_zipfile(path):
        with ZipFile(path) as archive:
            _check_bytes(sum(member.file_size for member in archive.infolist()))
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ValueError(
            "it is damaged, or holds more than tensors, which is not loaded. Save plain tensors"
        ) from error
    if isinstance(content, Mapping):
        tensors = {str(key): value for key, value in content.items() if isinstance(value, torch.Tensor)}
        content = tensors[_chosen(tensors, name)]
    if not isinstance(content, torch.Tensor):
        raise ValueError(f"it holds a {type(content).__name__}, not a tensor or a dict of tensors")
    return content


def _chosen(names: Collection[str], wanted: str | None) -> str:
    usual = list(names) if len(names) == 1 else [name for name in names if name.casefold() in USUAL_NAMES]
    if not names:
        raise ValueError("it holds no array")
    if wanted in names or (wanted is None and len(usual) == 1):
        return wanted or usual[0]
    listed = ", ".join(sorted(names)[:10]) + ", ..." * (len(names) > 10)
    cause = f"it has no array {wanted}, only" if wanted else "it holds several arrays:"
    raise ValueError(f"{cause} {listed}. Name the one with the features, as in dataset.array={min(names)}")


def _declared_bytes(file: IO[bytes]) -> int:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which are not loaded. Save one array of numbers")
    return math.prod(shape) * dtype.itemsize


def _check_bytes(count: int) -> None:
    if count > MOST_GIGABYTES * 10**9:
        raise ValueError(f"it unpacks to {count / 1e9:,.1f} GB, and the limit is {MOST_GIGABYTES}. Save it as .npy")


FORMATS: dict[str, Callable[[Path, str | None], Array]] = {
    ".npy": _npy,
    ".npz": _npz,
    ".safetensors": _safetensors,
    ".pt": _torch,
    ".pth": _torch,
}
