"""Read pickled arrays and plain values, and refuse whatever would run code."""

import os
import pickle
from collections import OrderedDict
from typing import Any, BinaryIO, NoReturn

import numpy as np
from numpy._core import multiarray, numeric

from actionbench.datamodules.skeleton.limits import check_limit, check_shape

MOST_BYTES = 16_000_000_000


def _unfilled_array(shape: tuple[int, ...], *_: object) -> NoReturn:
    """NumPy's own pickles only name the class. Calling it would take any amount of memory."""
    check_shape(np.atleast_1d(shape).tolist())
    raise ValueError("it asks for an array whose values it does not hold")


def _empty_array(_: object, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """What an array is until the pickle fills it."""
    return np.empty(0, dtype) if shape == (0,) else _unfilled_array(shape)


def _latin_bytes(text: str, _: str) -> bytes:
    """How protocol 2 stores bytes."""
    return text.encode("latin-1")


ALLOWED = {
    "numpy.ndarray": _unfilled_array,
    "numpy.dtype": np.dtype,
    "numpy.core.multiarray._reconstruct": _empty_array,
    "numpy.core.multiarray.scalar": multiarray.scalar,
    "numpy.core.numeric._frombuffer": numeric._frombuffer,  # type: ignore[attr-defined]
    "collections.OrderedDict": OrderedDict,
    "_codecs.encode": _latin_bytes,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if found := ALLOWED.get(f"{module.replace('._core', '.core')}.{name}"):
            return found
        raise ValueError(f"it would run {module}.{name}. Only arrays and plain values are loaded")


def load_plain(file: BinaryIO) -> Any:
    """The pickle's values. Its arrays take no more memory than they take in the file."""
    check_limit(os.fstat(file.fileno()).st_size, MOST_BYTES, "bytes")
    return _Unpickler(file, encoding="latin-1").load()
