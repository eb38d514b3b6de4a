"""Tell which names in a tracking table are other spellings of the games and players that events name."""

import re
import unicodedata
from collections.abc import Collection
from difflib import get_close_matches

from actionbench.datamodules.files.names import as_text


def canonical(name: str) -> str:
    """One spelling for accents, and for the 7.0 that programs write for 7."""
    return as_text(re.sub(r"^(\d+)[.,]0+$", r"\1", name))


def padded_as(name: str, names: Collection[str]) -> list[str]:
    """The names that are the same number, but for leading zeros."""
    return [other for other in names if name.isdecimal() and other.isdecimal() and int(other) == int(name)]


def near(name: str, names: Collection[str]) -> list[str]:
    """The names that this one could be a slip for. G1 is none for G2, and a blank could be any."""
    if not name:
        return list(names)
    numbers, letters = _numbers(name), _letters(name)
    others = {other: _letters(other) for other in names if not numbers or _numbers(other) in (numbers, [])}
    similar = get_close_matches(letters, others.values(), cutoff=0.85)
    return [other for other, spelt in others.items() if spelt in similar or _is_one_slip(letters, spelt)]


def _numbers(name: str) -> list[str]:
    return [digits.lstrip("0") for digits in re.findall(r"\d+", name)]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]|(?<!\d)0+(?=\d)", "", unicodedata.normalize("NFKD", name).casefold())


def _is_one_slip(first: str, second: str) -> bool:
    """Whether one character was added, dropped or changed, or two were swapped."""
    if max(len(first), len(second)) < 2:
        return False
    while first and second and first[0] == second[0]:
        first, second = first[1:], second[1:]
    while first and second and first[-1] == second[-1]:
        first, second = first[:-1], second[:-1]
    return max(len(first), len(second)) <= 1 or (len(first) == 2 and first == second[::-1])
