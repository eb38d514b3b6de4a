"""Deal whole groups into parts that each get their share of every class."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np

UNPLACED = -1


def partition(
    groups: Sequence[str], labels: Sequence[str], shares: Sequence[float], salt: str, placed: np.ndarray | None = None
) -> np.ndarray:
    """Each sample's part. The result depends on the arguments alone, and on no library's version.

    Large groups go first, each to the part that is furthest behind in its classes.
    With equal shares and enough groups, no part stays empty.
    `placed` gives the part that each sample's group has already, or UNPLACED. Those groups stay where they are.
    """
    names, group_of = np.unique(np.array(groups, dtype=object), return_inverse=True)
    label_of = np.unique(np.array(labels, dtype=object), return_inverse=True)[1]
    totals, sizes = np.bincount(label_of), np.bincount(group_of)
    members = np.split(label_of[np.argsort(group_of, kind="stable")], sizes.cumsum()[:-1])
    jitter = np.array([int.from_bytes(sha256(f"{salt}/{name}".encode()).digest()[:6]) / 2**48 for name in names])

    share = np.array(shares)
    filled = np.zeros((len(shares), len(totals)))
    size_filled = np.zeros(len(shares))
    part_of = np.full(len(names), UNPLACED)
    if placed is not None:
        part_of[group_of] = placed
        np.add.at(filled, (placed[placed != UNPLACED], label_of[placed != UNPLACED]), 1)
        size_filled += filled.sum(axis=1)
    is_free = part_of == UNPLACED
    order = np.argsort(-sizes * (0.5 + jitter), kind="stable")
    for group in order[is_free[order]]:
        classes = members[group]
        counts = np.bincount(classes, minlength=len(totals))
        # The growth of the sum of count² / target, over each class and over the part's size.
        by_class = ((filled[:, classes] + counts[classes] / 2) / totals[classes]).sum(axis=1)
        by_size = sizes[group] * (size_filled + sizes[group] / 2) / len(labels)
        part = part_of[group] = np.argmin(((by_class + by_size) / share).round(9))
        filled[part] += counts
        size_filled[part] += sizes[group]

    def give_a_group(part: int, donor: int) -> None:
        """Move the donor's smallest group that leaves it all of its classes, if there is one."""
        for group in sorted(np.flatnonzero(is_free & (part_of == donor)), key=lambda g: (sizes[g], jitter[g])):
            counts = np.bincount(members[group], minlength=len(totals))
            if (filled[donor] > counts)[members[group]].all():
                filled[donor] -= counts
                part_of[group] = part
                return

    # Among few groups, a small share can round down to nothing.
    for part in np.argsort(-share, kind="stable"):
        if not size_filled[part]:
            give_a_group(part, int(share.argmax()))
    return part_of[group_of]
