"""Small operations on plain nested configs."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any


def flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        is_branch = isinstance(value, Mapping) and value
        flat |= flatten(value, f"{prefix}{key}.") if is_branch else {f"{prefix}{key}": value}
    return flat


def overlay(config: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Merge changes, nested or dotted, into a copy. A node that names another class replaces the old one whole."""
    merged = dict(config)
    for dotted, change in changes.items():
        key, _, rest = dotted.partition(".")
        old, new = merged.get(key), {rest: change} if rest else change
        if isinstance(new, Mapping):
            same_class = isinstance(old, Mapping) and new.get("_target_") in (None, old.get("_target_"))
            new = overlay(old if same_class and old else {}, new)
        merged[key] = new
    return merged


def nodes(config: object) -> Iterator[Mapping[str, Any]]:
    """Every node with a `_target_`, at any depth."""
    if isinstance(config, Mapping):
        if "_target_" in config:
            yield config
        config = list(config.values())
    if isinstance(config, list):
        for value in config:
            yield from nodes(value)


def updated(config: Any, settings: Callable[[Mapping[str, Any]], Mapping[str, Any]]) -> Any:
    """A copy in which every node with a `_target_` also has the settings that the function gives for it."""
    if isinstance(config, Mapping):
        copy = {key: updated(value, settings) for key, value in config.items()}
        return {**copy, **settings(config)} if "_target_" in config else copy
    return [updated(value, settings) for value in config] if isinstance(config, list) else config


def targets(config: object) -> Iterator[str]:
    return (str(node["_target_"]) for node in nodes(config))
