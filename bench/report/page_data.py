"""What the page's script needs to compare any two rows, and to draw confusion matrices."""

import base64
import gzip
import json
from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table

MOST_COMPARED = 250
MATRIX_UP_TO_CLASSES = 200
LEVELS = 12  # A sample's score is rounded to this many steps, which suit one to four seeds.


def anchor(table: Table, row: Row) -> str:
    return f"row-{table.id}-{row.spec.name(0, 'seed')[-8:]}"


def packed(table: Table, detailed: Collection[Row]) -> str:
    """JSON, compressed and in base64. Users' text cannot break out of that."""
    rows = table.ranked[:MOST_COMPARED]
    gains = [one.gain_over(other) for one, other in combinations(rows, 2)]
    data = {
        "rows": [{"id": anchor(table, row), "name": row.name, "score": row.score.value} for row in rows],
        "measure": table.task.scores[table.measure].noun,
        "margins": [round(min(2, gain.margin()), 4) for gain in gains],
        "classes": table.spec.data.classes,
        "matrices": {anchor(table, row): _cells(row) for row in table.ranked if row in detailed},
        "samples": _samples(rows, table.spec.data.has_groups),
    }
    return base64.b64encode(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)).decode()


def has_matrix(row: Row) -> bool:
    return len(row.outcomes.classes) <= MATRIX_UP_TO_CLASSES and row.outcomes.confusion() is not None


def _cells(row: Row) -> list[list[float]]:
    confusion = row.outcomes.confusion() if has_matrix(row) else None
    return [] if confusion is None else [[round(cell, 1) or 0 for cell in line] for line in confusion.tolist()]


def _samples(rows: Sequence[Row], has_groups: bool) -> dict[str, object] | None:
    """Each row's scores are a letter per sample, from A for wrong."""
    scores, first = [], None
    for row in rows:
        if (table := row.outcomes.sample_scores()) is None:
            return None
        first = table if first is None else first
        scores.append((ord("A") + np.rint(LEVELS * table["score"].to_numpy())).astype(np.uint8).tobytes().decode())
    if first is None:
        return None
    groups = first["group"].tolist() if has_groups else None
    return {
        "ids": first.index.tolist(),
        "labels": first["label"].tolist(),
        "groups": groups,
        "scores": scores,
        "levels": LEVELS,
    }
