"""What decides whether stored work can be reused: settings, and the behaviour of the code that they name.

A shipped class counts by its `behaviour_version`, which is 1 until it declares another. Raise it with any change that
moves the class's numbers. Users' code counts by its syntax tree, and a library by its name alone.
"""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any, ClassVar
from zlib import crc32

from actionbench.datamodules.base.syntax import syntax_digest
from actionbench.datamodules.files.digests import digest

LIBRARIES = {
    "numpy",
    "pytorch_lightning",
    "scipy",
    "sklearn",
    "timm",
    "torch",
    "torchvision",
    "transformers",
    "xgboost",
}


def code_identity(parts: Iterable[Callable[..., Any]]) -> str:
    """Of classes, with their bases, and of functions. The files that users wrote count whole."""
    parts = _with_bases(parts)
    changes = sum(vars(part).get("behaviour_version", 1) - 1 for part in parts if _package(part) == "actionbench")
    return digest(changes, syntax_digest((part.__module__, "") for part in parts if is_user_code(part)))


def definition_identity(part: Callable[..., Any]) -> str:
    """Of a user's class or function and what it uses, so that the rest of its file may change."""
    written = filter(is_user_code, _with_bases([part]))
    return syntax_digest((one.__module__, one.__qualname__.partition(".")[0]) for one in written)


def is_user_code(part: Callable[..., Any]) -> bool:
    package = _package(part)
    return package not in ("actionbench", "", *LIBRARIES) and package not in sys.stdlib_module_names


@dataclass(frozen=True)
class Keyed:
    """Settings that, with their class's code, name what is stored.

    A field that changes nothing stored, such as the strength of an augmentation, says so with `compare=False`.
    """

    behaviour_version: ClassVar[int] = 1

    def __init_subclass__(cls) -> None:
        cls.__hash__ = Keyed.__hash__  # type: ignore[method-assign]  # A dataclass's own fails on a list from YAML.

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return crc32(repr([getattr(self, field.name) for field in fields(self) if field.compare]).encode())

    @cached_property
    def key(self) -> str:
        return digest(_described(self))


def _described(value: object) -> object:
    """Defaults are left out, so that a new setting does not empty the cache."""
    settings: object = repr(value)
    if is_dataclass(value):
        given = [(field, getattr(value, field.name)) for field in fields(value) if field.compare]
        settings = {field.name: _described(part) for field, part in given if repr(part) != repr(field.default)}
    return type(value).__qualname__, code_identity([type(value)]), settings


def _with_bases(parts: Iterable[Callable[..., Any]]) -> set[Callable[..., Any]]:
    return {base for part in parts for base in getattr(part, "__mro__", [part])}


def _package(part: Callable[..., Any]) -> str:
    return (part.__module__ or "").partition(".")[0]
