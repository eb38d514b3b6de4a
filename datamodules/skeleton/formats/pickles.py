"""Read pickled arrays and plain values, and refuse whatever would run code."""

import codecs
import pickle
from collections import OrderedDict
from typing import Any, BinaryIO

import numpy as np
from numpy._core import multiarray, numeric

ALLOWED = {
    "numpy.ndarray": np.ndarray,
    "numpy.dtype": np.dtype,
    "numpy.core.multiarray._reconstruct": multiarray._reconstruct,  # type: ignore[attr-defined]
    "numpy.core.multiarray.scalar": multiarray.scalar,
    "numpy.core.numeric._frombuffer": numeric._frombuffer,  # type: ignore[attr-defined]
    "collections.OrderedDict": OrderedDict,
    "_codecs.encode": codecs.encode,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if found := ALLOWED.get(f"{module.replace('._core', '.core')}.{name}"):
            return found
        raise ValueError(f"it would run {module}.{name}. Only arrays and plain values are loaded")


def load_plain(file: BinaryIO) -> Any:
    return _Unpickler(file, encoding="latin-1").load()
