"""Decide whether a candidate's results are worse than a baseline's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from actionbench.bench.statistics.inference import ALPHA, Replicates, Uncertain
from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table
from actionbench.datamodules.errors import InputError


@dataclass(frozen=True)
class Comparison:
    table: Table
    baseline: Row | None
    candidate: Row | None
    outcome: str  # passed, regressed, missing, failed or new.
    measure: str = ""
    change: Uncertain | None = None
    detectable: float | None = None  # The smallest true drop that would fail the gate four times in five.

    @property
    def fails(self) -> bool:
        return self.outcome in ("regressed", "missing", "failed")


def compare(baseline: Sequence[Table], candidate: Sequence[Table], tolerance: float) -> list[Comparison]:
    """A row regresses when its drop exceeds the tolerance by a one-sided test, corrected for the rows that changed."""
    pairs: list[tuple[Table, Row | None, Row | None]] = []
    for table in baseline:
        rivals = _rivals(table, baseline, candidate)
        for row in table.models:
            pairs += [(table, row, rival) for rival in _counterparts(row, table, rivals)] or [(table, row, None)]
    if not pairs:
        raise InputError("The baseline has no finished row to compare with.")
    # A row whose predictions are as they were cannot fail by chance.
    changed = [1 for _, row, rival in pairs if row and rival and rival.seeds and _differ(row, rival)]
    tail = ALPHA / max(1, len(changed))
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
    name = attrgetter("spec.model", "spec.ablation", "spec.per_class")
    named = [r for r in rivals if name(r) == name(row)]
    known = [other.spec.config for other in table.rows if other.spec.model == row.spec.model]
    return [r for r in named if r.spec.config == row.spec.config] or [r for r in named if r.spec.config not in known]


def _measure(baseline: Row, candidate: Row) -> str:
    """What the baseline is ranked by, if the candidate has that score."""
    return baseline.measure if baseline.measure in candidate.outcomes.available else baseline.task.primary


def _differ(baseline: Row, candidate: Row) -> bool:
    one, other = (row.pool.jackknife(_measure(baseline, candidate)) for row in (baseline, candidate))
    return not np.allclose(one.without_group, other.without_group, rtol=0, atol=1e-9)


def _judge(table: Table, baseline: Row | None, candidate: Row | None, tolerance: float, tail: float) -> Comparison:
    if not candidate:
        return Comparison(table, baseline, None, "missing", table.measure)
    if candidate.status != "complete":
        return Comparison(table, baseline, candidate, "failed", table.measure)
    if not baseline:
        return Comparison(table, None, candidate, "new", table.measure)
    change = candidate.gain_over(baseline, measure := _measure(baseline, candidate))
    # A rerun that agrees everywhere has no spread, but any real drop would have at least a binomial one.
    least = max(2 * tolerance, 0.02) / baseline.outcomes.group_sizes.sum()
    expected = replace(change, groups=replace(change.groups, value=max(change.groups.value, least)))
    if change.replicates is Replicates.FOLDS:
        expected = replace(expected, training=replace(change.training, value=max(change.training.value, least)))
    outcome = "regressed" if change.value + change.margin(tail) < -tolerance else "passed"
    return Comparison(
        table, baseline, candidate, outcome, measure, change, min(1, tolerance + expected.detectable(tail))
    )
