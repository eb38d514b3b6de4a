"""NW-UCLA's JSON: one person's joints in each frame, under `skeletons`. The label beside them is not read here."""

from typing import Any

import numpy as np


def is_sequence(saved: Any) -> bool:
    return isinstance(saved, dict) and {"file_name", "skeletons"} <= saved.keys()


def joints_of(saved: dict[str, Any]) -> np.ndarray:
    try:
        return np.array(saved["skeletons"], np.float32)
    except TypeError, ValueError:
        raise ValueError("its skeletons are not numbers, with the same joints in every frame") from None
