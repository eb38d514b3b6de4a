"""Parse only the first numbers of chosen lines. With NumPy's reader, a whole file takes twice as long."""

import numpy as np
from numba import njit

SPACE, TAB, PLUS, MINUS, POINT, ZERO, NINE, LOWER_E, LOWER_N, LOWER_I = b" \t+-.09eni"
LOWER_CASE = 32


@njit(cache=True, nogil=True)
def leading_numbers(text: np.ndarray, starts: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """(lines, count) of float32, and whether each line had them all. NaN and Infinity give NaN."""
    values, is_whole = np.empty((len(starts), count), np.float32), np.ones(len(starts), np.bool_)
    for line, at in enumerate(starts):
        for column in range(count):
            while _byte(text, at) in (SPACE, TAB):
                at += 1
            value, end = _decimal(text, at)
            if np.isnan(value) and _byte(text, end) | LOWER_CASE in (LOWER_N, LOWER_I):
                while _byte(text, end) > SPACE:
                    end += 1
            elif np.isnan(value):
                is_whole[line] = False
            elif _byte(text, end) | LOWER_CASE == LOWER_E:
                power, end = _decimal(text, end + 1)
                value *= 10.0**power
            is_whole[line] &= _byte(text, end) <= SPACE
            values[line, column], at = value, end
    return values, is_whole


@njit(cache=True, inline="always")
def _decimal(text: np.ndarray, at: int) -> tuple[float, int]:
    """The number, or NaN if there is no digit, and where it ends."""
    sign = -1.0 if _byte(text, at) == MINUS else 1.0
    at += _byte(text, at) in (PLUS, MINUS)
    value, scale, step, digits = 0.0, 1.0, 1.0, 0
    while ZERO <= _byte(text, at) <= NINE or (_byte(text, at) == POINT and step == 1):
        if text[at] == POINT:
            step = 10.0
        else:
            value, scale, digits = 10 * value + (text[at] - ZERO), scale * step, digits + 1
        at += 1
    return sign * value / scale if digits else np.nan, at


@njit(cache=True, inline="always")
def _byte(text: np.ndarray, at: int) -> int:
    return text[at] if at < len(text) else 0
