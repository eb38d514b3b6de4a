"""Which settings a model has, so that a misspelt one is refused whatever its value."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from actionbench.baselines.recipe import Recipe
from actionbench.bench.config.nested import overlay
from actionbench.datamodules.errors import InputError, suggest

SHARED = ("views", "multi_view")
NEURAL = ("network", "batch_size", *(setting.name for setting in fields(Recipe)))
CLASSICAL = ("estimator", "steps", "by_limb")
# These hold parts under names that the user chooses, and null removes a part.
NAMED_PARTS = ("views", "steps")


def check_keys(config: Mapping[str, Any]) -> None:
    """Settings of the other kind of model may be there only to be turned off."""
    known, others = (NEURAL, CLASSICAL) if config.get("network") else (CLASSICAL, NEURAL)
    for key, value in config.items():
        is_off = value is None or (not value and key in ("network", *CLASSICAL))
        if key not in (*SHARED, *known) and not (key in others and is_off):
            raise InputError(f"There is no model setting {key}. {suggest(str(key), [*known, *SHARED])}")


def apply_changes(config: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """An ablation or a trial. One that swaps a network and an estimator leaves the former's settings behind."""
    changed = overlay(config, changes)
    for section in NAMED_PARTS:
        before, after = config.get(section) or {}, changed.get(section)
        if isinstance(after, Mapping) and (absent := [k for k, part in after.items() if not part and k not in before]):
            raise InputError(f"There is no {section}.{absent[0]} to remove. {suggest(absent[0], before)}")
    if bool(config.get("network")) == bool(changed.get("network")):
        return changed
    former = NEURAL if config.get("network") else CLASSICAL
    return {key: value for key, value in changed.items() if key not in former or (value and key in changes)}
