"""Where a table's models go wrong: scores per slice and per group, and labels that look mistaken."""

from collections import defaultdict

import numpy as np
import pandas as pd

from actionbench.bench.data.slices import GROUP
from actionbench.bench.records.slices import read_slices
from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table
from actionbench.bench.tasks.outcomes import Outcomes

MOST_INTERVALS = 50  # Per column. Each interval is worked out on its own.
MOST_JUDGES = 5


def slice_scores(table: Table, row: Row) -> dict[str, pd.DataFrame]:
    """For each column, its `value`s with their `samples`, primary `score`, `low`, `high` and `worst`."""
    primary, scores = table.task.primary, {}
    if primary not in row.scores:
        return {}
    for column, values in _columns(table.models[0] if row.is_chance else row, row).items():
        scores[column] = found = _scores(row.outcomes.regrouped(values), primary)
        if len(found) <= MOST_INTERVALS:
            estimates = [part.estimate for part in row.pool.jackknives_within(values, primary)]
            found["low"], found["high"] = [one.low for one in estimates], [one.high for one in estimates]
    if table.spec.data.has_groups:
        # Intervals come from how groups differ, so one group has none.
        scores[GROUP] = _scores(row.outcomes, primary)
    return scores


def good_models(table: Table) -> list[Row]:
    """The best few of those that beat chance and cannot be told from the leader."""
    return [row for row in table.models if row.beats_chance and row.rank == table.models[0].rank][:MOST_JUDGES]


def label_errors(table: Table) -> pd.DataFrame:
    return table.task.label_errors([row.outcomes for row in good_models(table)])


def _columns(source: Row, row: Row) -> dict[str, np.ndarray]:
    """The value of each of the row's predictions, in each column that the source's records know for them all."""
    known: dict[str, dict[str, str]] = defaultdict(dict)
    for slices in filter(None, (read_slices(record.folder) for record in source.records)):
        for name, values in slices.columns.items():
            known[name].update(zip(slices.sample_ids, values, strict=True))
    tested = row.outcomes.table["sample_id"].tolist() if known else []
    columns = {name: list(map(values.get, tested)) for name, values in known.items()}
    return {name: np.array(values, dtype=object) for name, values in columns.items() if None not in values}


def _scores(sliced: Outcomes, name: str) -> pd.DataFrame:
    sums, score = sliced.statistic(name)
    scores, samples = score(sums), sliced.group_sizes
    worst = np.zeros(len(scores), bool)
    worst[np.lexsort((-samples, scores))[0]] = scores.min() < scores.max()  # Of equals, the largest.
    return pd.DataFrame(
        {"value": sliced.groups[1], "samples": samples, "score": scores, "low": np.nan, "high": np.nan, "worst": worst}
    )
