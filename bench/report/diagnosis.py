"""Scores per slice and likely label errors, as files and as grids."""

from collections.abc import Mapping, Sequence

import pandas as pd
from natsort import natsorted

from actionbench.bench.data.slices import GROUP
from actionbench.bench.grids import Grid
from actionbench.bench.report.frames import NAMES, row_names
from actionbench.bench.statistics.diagnosis import good_models, label_errors, slice_scores
from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table
from actionbench.bench.tasks.task import LABEL_ERRORS

MOST_ROWS = 30
MOST_SHOWN = 20  # Slices of a column, groups, or label errors.


def slices_frame(tables: Sequence[Table]) -> pd.DataFrame:
    parts, about = [], []
    for table in tables:
        ends = {"score": "", "low": "_low", "high": "_high"}
        renamed, table_id = {key: table.task.primary + end for key, end in ends.items()}, table.id
        for row in table.ranked:
            for column, scores in slice_scores(table, row).items():
                parts.append(scores.rename(columns=renamed))
                about.append(row_names(row) | {"column": column, "table": table_id})
    primaries = dict.fromkeys(table.task.primary for table in tables)
    score_columns = [name + end for name in primaries for end in ("", "_low", "_high")]
    columns = [*NAMES, "column", "value", "samples", *score_columns, "worst", "table"]
    if not parts:
        return pd.DataFrame(columns=columns)
    # As categories, names that fill a thousand lines are escaped once.
    named = pd.DataFrame(about, dtype="category")
    repeated = named.loc[named.index.repeat([len(part) for part in parts])].reset_index(drop=True)
    return repeated.join(pd.concat(parts, ignore_index=True)).reindex(columns=columns)


def label_errors_frame(tables: Sequence[Table]) -> pd.DataFrame:
    rows = [
        {"dataset": table.spec.data.name, "protocol": table.spec.split.protocol, "table": table_id} | error
        for table, table_id in ((table, table.id) for table in tables)
        for error in label_errors(table).to_dict("records")
    ]
    frame = pd.DataFrame(rows, columns=["dataset", "protocol", *LABEL_ERRORS, "table"])
    return frame.sort_values("score", ascending=False, kind="stable")


def slice_grids(table: Table) -> list[Grid]:
    """The best models by slice for each column, and then the leader's worst groups."""
    scores = {row: slice_scores(table, row) for row in table.models[:MOST_ROWS]}
    columns = dict.fromkeys(column for found in scores.values() for column in found if column != GROUP)
    grids = [
        _column_grid(table, column, {row: found[column] for row, found in scores.items() if column in found})
        for column in columns
    ]
    if scores and GROUP in (leading := scores[table.models[0]]):
        grids.append(_group_grid(table, leading[GROUP]))
    return grids


def label_error_grid(table: Table) -> Grid:
    errors = label_errors(table)
    rows = [[e.sample_id, e.label, e.suggested_label, f"{e.score:.2f}"] for e in errors.head(MOST_SHOWN).itertuples()]
    if rows:
        note = (
            f"The good models agree against {len(errors):,} of the labels, on samples that they did not train on. "
            "The nearer the score is to 1, the less their usual mistakes explain it. All are in label_errors.csv."
        )
    elif good_models(table):
        note = "No label is in doubt: no models that are mostly right agree against one."
    else:
        note = "No model is good enough to doubt a label."
    return Grid("Likely label errors", ["Sample", "Label", "Suggested", "Score"], rows, note)


def _column_grid(table: Table, column: str, scores: Mapping[Row, pd.DataFrame]) -> Grid:
    leader, leading = next(iter(scores.items()))
    shown = _worst_first(leading).head(MOST_SHOWN)
    sizes = dict(natsorted(zip(shown["value"], shown["samples"], strict=True)))
    rows = []
    for row, found in scores.items():
        by_value = dict(zip(found["value"], found["score"], strict=True))
        rows.append([row.name, *(_number(table, by_value[value]) if value in by_value else "" for value in sizes)])
    note = _worst_note(table, leader, leading)
    if len(leading) > MOST_SHOWN:
        note += f" These are its {MOST_SHOWN} worst of {len(leading):,}. All are in slice_scores.csv."
    header = ["Model", *(f"{_name(value)} ({samples:,})" for value, samples in sizes.items())]
    return Grid(f"{_title(table)} by {column}", header, rows, f"{note} In brackets are the samples.")


def _group_grid(table: Table, scores: pd.DataFrame) -> Grid:
    worst = _worst_first(scores).head(MOST_SHOWN)
    rows = [[one.value, f"{one.samples:,}", _number(table, one.score)] for one in worst.itertuples()]
    note = f"{_worst_note(table, table.models[0], scores)} All {len(scores):,} groups are in slice_scores.csv."
    return Grid("The leader's worst groups", ["Group", "Samples", _title(table)], rows, note)


def _worst_note(table: Table, row: Row, scores: pd.DataFrame) -> str:
    if not scores["worst"].any():
        return f"{row.name} scores the same on each."
    worst = scores[scores["worst"]].iloc[0]
    span = f" ({_number(table, worst['low'])} to {_number(table, worst['high'])})" if pd.notna(worst["low"]) else ""
    return (
        f"{row.name} does worst on {_name(worst['value'])}: {_number(table, worst['score'])}{span} "
        f"on {worst['samples']:,} of the samples, against {_number(table, row.primary.value)} on all."
    )


def _worst_first(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.sort_values(["score", "samples"], ascending=[True, False], kind="stable")


def _name(value: str) -> str:
    return value or "(empty)"


def _title(table: Table) -> str:
    return table.task.scores[table.task.primary].title


def _number(table: Table, score: float) -> str:
    return f"{100 * score:.1f}" if table.task.scores[table.task.primary].is_percent else f"{score:.3f}"
