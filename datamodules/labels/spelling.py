"""Labels and groups as people type them: when two spellings are one name, and when one cell holds several."""

import re
import unicodedata
from collections.abc import Iterable

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.names import as_text
from actionbench.datamodules.labels.settings import override

SPLITS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}
# As a folder, this one could be a class.
LISTED_SPLITS = SPLITS | {"validate": "val"}
STRAY_MARKS = " .,;:!?'\"`*_\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}“”。"
# Between two digits a separator tells 1_11 from 11_1, so there it stays.
WORD_BREAK = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=\w)|(?<=\d)[\s_-]+(?=[^\W\d_])")
SEVERAL_LABELS = re.compile(r"\w.*[;|\n].*\w|^[\[({][^\[\]()]*(,\s*\S|[\d'\"] +[\d'\"])[^\[\]()]*[\])}]$", re.DOTALL)


def split_named_in(name: str) -> str:
    """The split in a name such as `k400_val_list.txt`, `trainlist01.txt` or `videos_train`, if it has one."""
    words = re.findall("[a-z]+", name.casefold().replace("list", " "))
    named = {LISTED_SPLITS[word] for word in words if word in LISTED_SPLITS}
    return named.pop() if len(named) == 1 else ""


def plain_spelling(name: str) -> str:
    """What is left of a name without its letter case, spacing, stray punctuation and a whole number's `.0`."""
    letters = "".join(c for c in unicodedata.normalize("NFKC", name).casefold() if unicodedata.category(c) != "Cf")
    trimmed = re.sub(r"^\.(?=\d)", "0.", " ".join(letters.split())).strip(STRAY_MARKS) or letters
    return WORD_BREAK.sub("", re.sub(r"^(\d+)\.0$", r"\1", trimmed))


def group_spelling(name: str) -> str:
    """Looser than `plain_spelling`, so that `José 01` is `jose1`. Joining two groups by mistake leaks nothing."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", plain_spelling(name)))
    return re.sub(r"(?<=[^\W\d])0+(?=\d)", "", unaccented)


def refuse_lookalikes(what: str, spellings: Iterable[tuple[str, str]], is_mapped: bool = False) -> None:
    """Refuse names, each given with its place, that differ only in case, spacing or stray punctuation."""
    places: dict[str, str] = {}
    for name, place in spellings:
        places.setdefault(as_text(name), place)
    first: dict[str, str] = {}
    for name, place in places.items():
        if (other := first.setdefault(plain_spelling(name), name)) != name:
            merge = f", or pass {override('label_map', {name: other})}" * is_mapped
            found = f"the {what} {name!r} looks like {other!r} ({places[other]})"
            raise InputError(f"{place}: {found}. Spell them alike{merge}.")


def refuse_unclear_labels(labels: Iterable[tuple[str, str]], is_mapped: bool = False) -> None:
    """Refuse labels, each given with its place, that would silently become a class of their own.

    With `is_mapped`, they have been through `dataset.label_map`, so that can merge them.
    """
    places: dict[str, str] = {}
    for label, place in labels:
        places.setdefault(label, place)
    for label, place in places.items():
        if not label.strip():
            raise InputError(f"{place}: the label is missing.")
        if SEVERAL_LABELS.search(label):
            raise InputError(f"{place}: {label!r} is several labels, and a sample has one. Keep the main one.")
    refuse_lookalikes("label", places.items(), is_mapped)
