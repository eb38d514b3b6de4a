"""Read one array from a MATLAB file, without inflating more than a recording needs."""

import math
from pathlib import Path

import numpy as np
from scipy.io import loadmat, whosmat

MOST_NUMBERS = 60_000_000  # A day of six channels at 100 Hz has 52 million.
NUMERIC = {"double", "single", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}


def read_variable(path: Path, name: str) -> np.ndarray:
    """The array of numbers called `name`. Its header is checked first, and no other variable is unpacked.

    Raises a ValueError, to which `errors.readable` adds the file's name.
    """
    with path.open("rb") as file:
        headers = whosmat(file)
        if not (found := [(shape, kind) for variable, shape, kind in headers if variable == name]):
            raise ValueError(f"it holds no {name}, but {', '.join(header[0] for header in headers[:10]) or 'nothing'}")
        shape, kind = found[0]
        if kind not in NUMERIC:
            raise ValueError(f"its {name} is a {kind} array, not one of numbers")
        if math.prod(shape) > MOST_NUMBERS:
            raise ValueError(f"its {name} unpacks to {math.prod(shape):,} numbers, and the limit is {MOST_NUMBERS:,}")
        return loadmat(file, variable_names=[name])[name]
