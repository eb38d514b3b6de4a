"""Decide whether a candidate's results are worse than a baseline's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from actionbench.bench.statistics.inference import ALPHA, Difference, paired_difference
from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table
from actionbench.datamodules.errors import InputError

POWER = 0.8


@dataclass(frozen=True)
class Comparison:
    table: Table
    baseline: Row | None
    candidate: Row | None
    outcome: str  # passed, regressed, missing, failed or new.
    change: Difference | None = None
    detectable: float | None = None  # The smallest true drop that would fail the gate four times in five.

    @property
    def fails(self) -> bool:
        return self.outcome in ("regressed", "missing", "failed")


def compare(baseline: Sequence[Table], candidate: Sequence[Table], tolerance: float) -> list[Comparison]:
    """A row regresses when its drop in score exceeds the tolerance by a one-sided test, corrected for all rows."""
    pairs: list[tuple[Table, Row | None, Row | None]] = []
    for table in baseline:
        rivals = _rivals(table, baseline, candidate)
        for row in table.ranked:
            if not row.is_chance:
                pairs += [(table, row, rival) for rival in _counterparts(row, table, rivals)] or [(table, row, None)]
    if not pairs:
        raise InputError("The baseline has no finished row to compare with.")
    tail = ALPHA / len(pairs)
    matched = {id(rival) for *_, rival in pairs}
    pairs += [(t, None, row) for t in candidate for row in t.rows if id(row) not in matched and not row.is_chance]
    return [_judge(*pair, tolerance, tail) for pair in pairs]


def _rivals(table: Table, baseline: Sequence[Table], candidate: Sequence[Table]) -> list[Row]:
    """The candidate's rows on this table's data and folds. A table that only has its name is refused."""
    namesakes = [other for other in candidate if other.spec.data.name == table.spec.data.name]
    rows = [row for other in namesakes for row in other.rows if table.accepts(row.spec)]
    strangers = [other for other in namesakes if not any(known.accepts(other.spec) for known in baseline)]
    if strangers and not rows:
        same_data = (strangers[0].spec.data.digest, strangers[0].content) == (table.spec.data.digest, table.content)
        raise InputError(
            f"The candidate's {table.spec.data.name} results are on different {'folds' if same_data else 'data'} "
            f"than the baseline's {table.spec.split.protocol} table {table.id}, so they cannot be compared."
        )
    return rows


def _counterparts(row: Row, table: Table, rivals: Sequence[Row]) -> list[Row]:
    """Rows of the same name and config, or else those whose config the baseline lacks: the change under test."""
    named = [r for r in rivals if (r.spec.model, r.spec.ablation) == (row.spec.model, row.spec.ablation)]
    known = [other.spec.config for other in table.rows if other.spec.model == row.spec.model]
    return [r for r in named if r.spec.config == row.spec.config] or [r for r in named if r.spec.config not in known]


def _judge(table: Table, baseline: Row | None, candidate: Row | None, tolerance: float, tail: float) -> Comparison:
    if not candidate:
        return Comparison(table, baseline, None, "missing")
    if candidate.status != "complete":
        return Comparison(table, baseline, candidate, "failed")
    if not baseline:
        return Comparison(table, None, candidate, "new")
    change = paired_difference(candidate.outcomes, baseline.outcomes, table.task.primary)
    # A rerun that agrees everywhere has no spread, but any real drop would have at least a binomial one.
    drop = max(2 * tolerance, 0.02)
    expected = replace(change, error=max(change.error, np.sqrt(drop / baseline.outcomes.group_sizes.sum())))
    detectable = tolerance + expected.margin(tail) + ndtri(POWER) * expected.error
    regressed = change.value + change.margin(tail) < -tolerance
    return Comparison(table, baseline, candidate, "regressed" if regressed else "passed", change, min(1, detectable))
