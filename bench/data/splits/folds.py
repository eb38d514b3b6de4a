"""The role of every sample in every fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Literal

import numpy as np

from actionbench.bench.data.splits.partition import partition
from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.errors import InputError

ROLES = ("", "train", "val", "test")
UNUSED, TRAIN, VAL, TEST = range(4)
VALIDATION_SHARE = 1 / 8  # With five folds, that makes 70/10/20.
MOST_FOLDS = 1000

# grouped: no group may be shared. shuffled: groups are ignored. given: someone else's split, left as it is.
Kind = Literal["grouped", "shuffled", "given"]


@dataclass(frozen=True)
class Folds:
    table: np.ndarray  # (folds, samples), holding the role numbers above.
    kind: Kind

    @staticmethod
    def of(catalog: Catalog, rows: Sequence[np.ndarray], kind: Kind) -> Folds:
        """Take ready-made copies out of validation and test, and refuse folds that cannot be scored."""
        table = np.array(rows, np.int8)
        table[(table > TRAIN) & np.array([sample.is_copy for sample in catalog.samples])] = UNUSED
        folds = Folds(table, kind)
        for fold, roles in enumerate(table):
            if not (roles == TEST).any():
                raise InputError(f"Fold {fold} has nothing to test on. Use fewer folds, or more groups.")
        if kind == "grouped" and folds.shared_groups(catalog):
            raise InputError("These folds put a group on two sides of a split.")
        return folds

    def __len__(self) -> int:
        return len(self.table)

    def roles(self, fold: int) -> dict[str, np.ndarray]:
        return positions(self.table[fold])

    @cached_property
    def digest(self) -> str:
        return roles_digest(self.table)

    def shared_groups(self, catalog: Catalog) -> int:
        """How many groups lie on two sides of some fold."""
        group_of = np.unique(np.array(catalog.groups, dtype=object), return_inverse=True)[1]
        shared = np.zeros(group_of.max() + 1, bool)
        for roles in self.table:
            sides = np.zeros((len(ROLES), len(shared)), bool)
            sides[roles, group_of] = True
            shared |= sides[TRAIN:].sum(axis=0) > 1
        return int(shared.sum())


def roles_digest(table: np.ndarray) -> str:
    return sha256(table.tobytes()).hexdigest()[:32]


def positions(roles: np.ndarray) -> dict[str, np.ndarray]:
    return {ROLES[role]: np.flatnonzero(roles == role) for role in (TRAIN, VAL, TEST)}


def with_validation(roles: np.ndarray, groups: Sequence[str], labels: Sequence[str], salt: str) -> np.ndarray:
    """Set whole training groups aside for validation. The test side's labels play no part."""
    training = np.flatnonzero(roles == TRAIN)
    if (roles == VAL).any() or not len(training):
        return roles
    shares = [1 - VALIDATION_SHARE, VALIDATION_SHARE]
    kept = training.tolist()
    parts = partition([groups[i] for i in kept], [labels[i] for i in kept], shares, f"val/{salt}")
    roles = roles.copy()
    roles[training[parts == 1]] = VAL
    return roles
