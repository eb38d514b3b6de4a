"""Evaluation protocols. Each turns a catalog into folds."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from actionbench.bench.data.splits.folds import MOST_FOLDS, ROLES, TEST, TRAIN, UNUSED, VAL, Folds, with_validation
from actionbench.bench.data.splits.partition import partition
from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.errors import InputError

log = logging.getLogger(__name__)

FoldCount = Annotated[int, Field(ge=2)]
Share = Annotated[float, Field(gt=0, lt=1)]


def grouped_kfold(catalog: Catalog, seed: int, folds: FoldCount, repeats: PositiveInt) -> Folds:
    """Stratified k-fold that keeps each group whole."""
    rows = _kfold(catalog.groups, catalog.labels, seed, folds, repeats)
    groups_per_class = Counter(label for label, _ in set(zip(catalog.labels, catalog.groups, strict=True)))
    if few := [f"{label} ({groups_per_class[label]})" for label in catalog.classes if groups_per_class[label] < folds]:
        log.warning(
            "These classes have too few groups to be tested in each of %d folds: %s. "
            "A class with one group is never trained on when it is tested.",
            *(folds, ", ".join(few)),
        )
    return Folds.of(catalog, rows, "grouped")


def shuffled_kfold(catalog: Catalog, seed: int, folds: FoldCount, repeats: PositiveInt) -> Folds:
    """Stratified k-fold that ignores groups, and so leaks."""
    return Folds.of(catalog, _kfold(catalog.ids, catalog.labels, seed, folds, repeats), "shuffled")


def holdout(catalog: Catalog, seed: int, val: Share, test: Share, repeats: PositiveInt) -> Folds:
    """One grouped, stratified split into training, validation and test."""
    shares = holdout_shares(val, test)
    refuse_too_many(repeats)
    parts = [partition(catalog.groups, catalog.labels, shares, f"{seed}/{repeat}") for repeat in range(repeats)]
    return Folds.of(catalog, [np.array([TRAIN, VAL, TEST])[part] for part in parts], "grouped")


def holdout_shares(val: Share, test: Share) -> list[float]:
    if val + test >= 1:
        raise InputError("protocol.val and protocol.test leave nothing to train on.")
    return [1 - val - test, val, test]


def leave_one_group_out(catalog: Catalog, seed: int) -> Folds:
    names, group_of = np.unique(np.array(catalog.groups, dtype=object), return_inverse=True)
    refuse_too_many(len(names))
    rows = [np.where(group_of == group, TEST, TRAIN) for group in range(len(names))]
    return Folds.of(catalog, add_validation(rows, catalog.groups, catalog.labels, seed), "grouped")


def time_ordered(catalog: Catalog, seed: int, folds: PositiveInt) -> Folds:
    """Cut the groups, in the order listed, into blocks. Each fold tests one block, and trains on those before."""
    order = {group: rank for rank, group in enumerate(dict.fromkeys(sample.group for sample in catalog.listed))}
    _refuse_too_few(len(order), folds + 1)
    refuse_too_many(folds)
    block = np.array([order[group] for group in catalog.groups]) * (folds + 1) // len(order)
    rows = [np.select([block < tested, block == tested], [TRAIN, TEST], UNUSED) for tested in range(1, folds + 1)]
    return Folds.of(catalog, add_validation(rows, catalog.groups, catalog.labels, seed), "grouped")


def official(catalog: Catalog, seed: int) -> Folds:
    """The dataset's own split, or a fold for each of several. Each fold is what its split gives alone."""
    splits = zip(*(sample.sides or (sample.split,) for sample in catalog.samples), strict=True)
    rows = [add_validation([_official_roles(sides)], catalog.groups, catalog.labels, seed)[0] for sides in splits]
    return Folds.of(catalog, rows, "given")


def _official_roles(sides: Sequence[str]) -> np.ndarray:
    """Where there are only train and val, val is the test side."""
    roles = np.array([ROLES.index(side) for side in sides])
    if not (roles == TEST).any():
        roles[roles == VAL] = TEST
    if not (roles == TEST).any() or not (roles == TRAIN).any():
        raise InputError(
            "protocol=official needs a train and a test side, and this data names none. Give a split column, "
            "train/ and test/ folders, or for jhmdb and ucf the official lists as dataset.splits_dir."
        )
    return roles


def _kfold(groups: Sequence[str], labels: Sequence[str], seed: int, folds: int, repeats: int) -> list[np.ndarray]:
    _refuse_too_few(len(set(groups)), folds)
    refuse_too_many(folds * repeats)
    parts = [partition(groups, labels, [1 / folds] * folds, f"{seed}/{repeat}") for repeat in range(repeats)]
    rows = [np.where(part == fold, TEST, TRAIN) for part in parts for fold in range(folds)]
    return add_validation(rows, groups, labels, seed)


def add_validation(rows: list[np.ndarray], groups: Sequence[str], labels: Sequence[str], seed: int) -> list[np.ndarray]:
    return [with_validation(roles, groups, labels, f"{seed}/{fold}") for fold, roles in enumerate(rows)]


def _refuse_too_few(groups: int, needed: int) -> None:
    if groups < needed:
        raise InputError(
            f"These folds need {needed} groups, and the data has {groups} (duplicates and overlaps count as one). "
            "Lower protocol.folds, or use protocol=leave_one_group_out."
        )


def refuse_too_many(folds: int) -> None:
    if folds > MOST_FOLDS:
        raise InputError(f"That makes {folds:,} folds, and the limit is {MOST_FOLDS:,}. Use protocol=kfold.")
