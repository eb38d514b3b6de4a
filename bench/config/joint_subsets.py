"""The joint study's subsets, as ablations of a model's `joints` view."""

import random
from itertools import combinations
from typing import Any

# The paper's nine pairs, with the weights by which it draws them. Neck and mid-hip are single joints.
PAIRS = {"shoulder": 2, "elbow": 4, "wrist": 4, "neck": 1, "knee": 1, "ankle": 1, "hip": 1, "mid_hip": 1, "heel": 3}
DRAWN_SIZES = range(3, 8)


def subset_ablations(draws: int, seed: int) -> dict[str, Any]:
    """All subsets of one, two and eight pairs, and `draws` different ones of each size between."""
    rng = random.Random(seed)
    subsets: list[tuple[str, ...]] = []
    for size in range(1, len(PAIRS)):
        every = list(combinations(PAIRS, size))
        chosen = set() if size in DRAWN_SIZES and draws < len(every) else set(every)
        while len(chosen) < min(draws, len(every)):
            # Sorting by these keys draws by weight without replacement (Efraimidis and Spirakis 2006).
            drawn = sorted(PAIRS, key=lambda pair: -(rng.random() ** (1 / PAIRS[pair])))[:size]
            chosen.add(tuple(pair for pair in PAIRS if pair in drawn))
        subsets += [subset for subset in every if subset in chosen]
    return {
        "+".join(subset): {
            "about": f"Only these joints: {', '.join(subset)}.",
            "views": {"joints": {"pairs": [*subset]}},
        }
        for subset in subsets
    }
