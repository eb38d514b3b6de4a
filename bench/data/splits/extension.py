"""Carry saved folds over to changed data. Known groups keep their roles, and new ones are placed for balance."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import validate_call

from actionbench.bench.config.hydra_adapter import locate
from actionbench.bench.config.settings import ProtocolSettings, explained
from actionbench.bench.data.splits import protocols
from actionbench.bench.data.splits.files import SavedFolds, protocol_in_name, read_saved
from actionbench.bench.data.splits.folds import TEST, TRAIN, UNUSED, VAL, VALIDATION_SHARE, Folds
from actionbench.bench.data.splits.partition import UNPLACED, partition
from actionbench.datamodules.catalog import Catalog, Sample
from actionbench.datamodules.errors import InputError, bullets
from actionbench.datamodules.files.names import slug

log = logging.getLogger(__name__)

EXTENDABLE = (protocols.grouped_kfold, protocols.shuffled_kfold, protocols.holdout, protocols.leave_one_group_out)
SLICE = "in_extended_folds"


@dataclass(frozen=True)
class _Growth:
    """A table of roles in the making, in which the samples of new groups are UNUSED until they are placed."""

    saved: SavedFolds
    table: np.ndarray
    groups: np.ndarray
    labels: np.ndarray
    seed: int

    def deal(self, among: np.ndarray, shares: Sequence[float], placed: np.ndarray, salt: str) -> np.ndarray:
        return partition(self.groups[among].tolist(), self.labels[among].tolist(), shares, salt, placed[among])

    def row(self, fold: int, is_tested: np.ndarray) -> np.ndarray:
        """A saved fold, with the new groups that it does not test shared between training and validation."""
        known, roles = self.table[fold], np.where(is_tested, TEST, TRAIN)
        if (self.saved.table[fold] == VAL).any() and not is_tested.all():
            placed = np.where(known == UNUSED, UNPLACED, known - TRAIN)
            shares = [1 - VALIDATION_SHARE, VALIDATION_SHARE]
            roles[~is_tested] += self.deal(~is_tested, shares, placed, f"val/{self.seed}/{fold}")
        return roles


def can_extend(protocol: ProtocolSettings) -> bool:
    return locate(protocol.target) in EXTENDABLE


def extend_folds(saved: SavedFolds, catalog: Catalog, protocol: ProtocolSettings, overrides: Sequence[str]) -> Folds:
    """The file decides how many folds and repeats there are. On the data that it was made for, nothing changes."""
    if not can_extend(protocol):
        raise InputError(
            f"protocol={protocol.name} leaves no choice of where a sample goes, so its folds cannot be extended. "
            "Those of kfold, holdout, leave_one_group_out and shuffled can."
        )
    if (maker := protocol_in_name(saved.path)) not in ("", slug(protocol.name)):
        raise InputError(f"{saved.path} was made by another protocol than {protocol.name}. Pass protocol={maker}.")
    scored = {sample.id for sample in catalog.samples if not sample.is_copy}
    for position in np.flatnonzero((saved.table == UNUSED).any(axis=0)):
        if saved.ids[position] in scored:
            raise saved.rows[position].error("a fold leaves this sample out, and such folds cannot be extended.")
    function, settings = locate(protocol.target), protocol.model_extra or {}
    is_shuffled = function is protocols.shuffled_kfold
    groups = catalog.ids if is_shuffled else catalog.groups
    table = _inherited(saved, catalog.ids, groups)
    growth = _Growth(saved, table, np.array(groups, object), np.array(catalog.labels, object), protocol.seed)

    if function is protocols.leave_one_group_out:
        rows, counts = _leave_one_group_out(growth), {}
    elif function is protocols.holdout:
        with explained("protocol"):
            shares = validate_call(protocols.holdout_shares)(val=settings["val"], test=settings["test"])
        rows, counts = _holdout(growth, shares), {"repeats": len(table)}
    else:
        rows, repeats = _kfold(growth)
        counts = {"folds": len(table) // repeats, "repeats": repeats}
    typed = {override.lstrip("+").partition("=")[0] for override in overrides}
    for key, count in counts.items():
        if f"protocol.{key}" in typed and settings[key] not in (count, "auto"):
            raise InputError(f"{saved.path} was made with protocol.{key}={count}. Pass that, or leave it out.")

    if function is protocols.leave_one_group_out:
        saved = replace(saved, table=saved.table[(table == TEST).any(axis=1)])
    elif empty := [fold for fold, roles in enumerate(rows) if not (roles == TEST).any()]:
        raise InputError(
            f"{saved.path}: fold {empty[0]} has lost all its test samples, and no new group can take their place. "
            "Leave protocol.extend out, to make new folds."
        )
    rows = protocols.add_validation(rows, groups, catalog.labels, protocol.seed)
    folds = Folds.of(catalog, rows, "shuffled" if is_shuffled else "grouped")
    _report(saved, catalog, folds)
    return folds


def moved(saved: SavedFolds, catalog: Catalog, folds: Folds) -> list[str]:
    """The samples of both that have another role in some fold. Folds beyond the other's count are left aside."""
    position, count = {name: i for i, name in enumerate(saved.ids)}, min(len(saved.table), len(folds))
    shared = [i for i, name in enumerate(catalog.ids) if name in position]
    before, after = saved.table[:count, [position[catalog.ids[i]] for i in shared]], folds.table[:count, shared]
    # A file of test folds alone leaves the validation side open.
    is_open = ~(saved.table[:count] == VAL).any(axis=1, keepdims=True) & (before == TRAIN) & (after == VAL)
    differs = (before != after) & ~is_open & (before != UNUSED).all(axis=0)
    return [catalog.ids[shared[i]] for i in np.flatnonzero(differs.any(axis=0))]


def marked_as_known(samples: list[Sample], file: Path) -> list[Sample]:
    """With a column that slices the scores, so that those of the file's samples can be read beside the earlier ones."""
    known = set(read_saved(file).ids)
    return [replace(s, attributes={**s.attributes, SLICE: "yes" if s.id in known else "no"}) for s in samples]


def _inherited(saved: SavedFolds, ids: Sequence[str], groups: Sequence[str]) -> np.ndarray:
    """Each group takes the roles that most of its known samples had, or else those saved under its name."""
    # Ready-made copies are unused where their group is scored, so they do not tell its roles.
    telling = np.flatnonzero((saved.table != UNUSED).all(axis=0)).tolist()
    first_alike: dict[bytes, int] = {}
    column = {i: first_alike.setdefault(saved.table[:, i].tobytes(), i) for i in telling}
    by_id, by_name = ({names[i]: column[i] for i in telling} for names in (saved.ids, saved.groups))
    votes: dict[str, Counter[int]] = defaultdict(Counter)
    for name, group in zip(ids, groups, strict=True):
        if name in by_id:
            votes[group][by_id[name]] += 1
    chosen = by_name | {group: counts.most_common(1)[0][0] for group, counts in votes.items()}
    columns = np.array([chosen.get(group, UNPLACED) for group in groups])
    if (columns == UNPLACED).all():
        raise InputError(
            f"{saved.path} gives a role in every fold to none of these samples or groups. "
            f"Its ids look like {saved.ids[0]!r}, and the data's like {ids[0]!r}."
        )
    return np.where(columns == UNPLACED, UNUSED, saved.table[:, columns])


def _repeats(table: np.ndarray) -> int:
    """How often these folds test every sample once, or 0 if they are not of that kind."""
    is_tested = table[:, (table != UNUSED).all(axis=0)] == TEST
    repeats = int(is_tested[:, 0].sum())
    if not repeats or len(table) % repeats:
        return 0
    return repeats if (is_tested.reshape(repeats, -1, is_tested.shape[1]).sum(axis=1) == 1).all() else 0


def _kfold(growth: _Growth) -> tuple[list[np.ndarray], int]:
    if not (repeats := _repeats(growth.saved.table)):
        raise InputError(f"{growth.saved.path} does not test each sample once per repeat. Pass protocol=holdout.")
    count, rows = len(growth.table) // repeats, []
    for repeat, is_tested in enumerate(np.split(growth.table == TEST, repeats)):
        placed = np.where(is_tested.any(axis=0), is_tested.argmax(axis=0), UNPLACED)
        parts = growth.deal(np.arange(len(placed)), [1 / count] * count, placed, f"{growth.seed}/{repeat}")
        rows += [growth.row(repeat * count + fold, parts == fold) for fold in range(count)]
    return rows, repeats


def _holdout(growth: _Growth, shares: Sequence[float]) -> list[np.ndarray]:
    everyone, placed = np.arange(len(growth.groups)), np.where(growth.table == UNUSED, UNPLACED, growth.table - TRAIN)
    return [TRAIN + growth.deal(everyone, shares, row, f"{growth.seed}/{repeat}") for repeat, row in enumerate(placed)]


def _leave_one_group_out(growth: _Growth) -> list[np.ndarray]:
    """The fold of a group that is gone is dropped, and each new group's fold comes after the saved ones."""
    if _repeats(growth.saved.table) != 1:
        raise InputError(f"{growth.saved.path} does not test each sample once. Pass the protocol that made it.")
    is_tested = growth.table == TEST
    kept, new = np.flatnonzero(is_tested.any(axis=1)), np.unique(growth.groups[~is_tested.any(axis=0)])
    protocols.refuse_too_many(len(kept) + len(new))
    rows = [growth.row(fold, is_tested[fold]) for fold in kept.tolist()]
    return rows + [np.where(growth.groups == group, TEST, TRAIN) for group in new]


def _report(saved: SavedFolds, catalog: Catalog, folds: Folds) -> None:
    known, shifted = len(set(saved.ids).intersection(catalog.ids)), moved(saved, catalog, folds)
    log.info(
        "Extended %s to %d folds: %d samples keep their roles, %d are new and %d are gone.",
        *(saved.path.name, len(folds), known - len(shifted), len(catalog) - known, len(saved.ids) - known),
    )
    if shifted:
        log.warning(
            "%d known samples have another role, since their group has been joined to one that lay elsewhere, "
            "or a fold has lost its validation side:%s",
            *(len(shifted), bullets(shifted)),
        )
