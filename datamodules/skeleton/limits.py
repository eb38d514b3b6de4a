"""How large poses may be. Each limit is checked before the memory is taken."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# Of one recording.
MOST_FRAMES = 2_000_000
MOST_BODIES = 256
MOST_NUMBERS = 200_000_000
MOST_TEXT_BYTES = 2_000_000_000


def check_limit(count: float, most: int, what: str) -> None:
    """Raise a ValueError that names the limit, if `count` is past it."""
    if count > most:
        raise ValueError(f"it has {count:,.0f} {what}, and the limit is {most:,}")


def check_shape(shape: Sequence[int]) -> None:
    """Refuse a recording of ([bodies,] frames, joints, coordinates) that is too large."""
    check_limit(math.prod(shape[-3:-2]), MOST_FRAMES, "frames")
    check_limit(math.prod(shape[:-3]), MOST_BODIES, "people (an array's first axis)")
    check_limit(math.prod(shape), MOST_NUMBERS, "numbers")


def text_bytes(path: Path) -> bytes:
    """The content of a text file of poses."""
    check_limit(path.stat().st_size, MOST_TEXT_BYTES, "bytes")
    return path.read_bytes()


def load_json(path: Path) -> Any:
    """The values in a JSON file of poses."""
    try:
        return json.loads(text_bytes(path))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
