"""A table of plain text, before any format has escaped it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Facts = dict[str, Any]


@dataclass(frozen=True)
class Grid:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""

    @property
    def numeric_columns(self) -> list[bool]:
        number = re.compile(r"([+-]?[\d,.]+( (?!features).*)?)?")
        columns = [[row[i] for row in self.rows] for i in range(len(self.header))]
        return [all(map(number.fullmatch, column)) for column in columns]


def percent(key: str, sign: str = "") -> Callable[[Facts], str]:
    return lambda facts: f"{100 * facts[key]:{sign}.1f}"


def decimal(key: str, scale: float = 1, digits: int = 1) -> Callable[[Facts], str]:
    return lambda facts: f"{scale * facts[key]:,.{digits}f}"


def interval(key: str, sign: str = "") -> Callable[[Facts], str]:
    return lambda facts: f"{100 * facts[f'{key}_low']:{sign}.1f} to {100 * facts[f'{key}_high']:{sign}.1f}"


def both(key: str) -> Callable[[Facts], str]:
    return lambda facts: f"{percent(key)(facts)} ({interval(key)(facts)})"


def count(key: str) -> Callable[[Facts], str]:
    return lambda facts: f"{facts[key]:,}"


def text(key: str) -> Callable[[Facts], str]:
    return lambda facts: facts[key]


def grid(title: str, rows: list[Facts], columns: dict[str, Callable[[Facts], str]], note: str = "") -> Grid:
    """Cells whose fact is missing stay empty, and a column of those is dropped."""

    def cell(show: Callable[[Facts], str], facts: Facts) -> str:
        try:
            return show({key: value for key, value in facts.items() if value is not None})
        except KeyError:
            return ""

    cells = {name: [cell(show, facts) for facts in rows] for name, show in columns.items()}
    kept = {name: column for name, column in cells.items() if any(column)}
    return Grid(title, list(kept), [list(row) for row in zip(*kept.values(), strict=True)], note)
