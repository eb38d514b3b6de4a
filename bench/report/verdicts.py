"""A table in words: what it is, what to beware of, and who wins."""

from actionbench.bench.statistics.inference import ALPHA
from actionbench.bench.statistics.tables import FEW_GROUPS, Table
from actionbench.bench.tasks.task import Score

TOO_FEW_TO_TEST = 5  # Five groups all fall on one side by luck in 6% of studies.


def primary_score(table: Table) -> Score:
    return table.task.scores[table.task.primary]


def heading(table: Table) -> str:
    data, split = table.spec.data, table.spec.split
    labels = ["simulated"] * data.simulated + ["leaky"] * table.spec.is_leaky
    return f"{data.name}, {split.protocol}" + (f" ({', '.join(labels)})" if labels else "")


def summary(table: Table) -> str:
    data, split = table.spec.data, table.spec.split
    groups = f" in {data.groups:,} groups" if data.has_groups else ""
    folds = f"{split.folds} folds" if split.folds > 1 else "one split"
    credit = f" Data: {data.credit}." if data.credit else ""
    return f"{data.samples:,} samples{groups}, {len(data.classes)} classes, {folds}. Table {table.id}.{credit}"


def caveats(table: Table) -> list[str]:
    data, split = table.spec.data, table.spec.split
    unfinished = len(table.rows) - len(table.ranked)
    notes = {
        "Simulated data: it supports no claim about methods.": data.simulated,
        "Leaky: shuffled folds ignore groups, so these scores are too high.": split.is_shuffled,
        f"Leaky: {split.shared_groups:,} groups lie on two sides of a split.": split.shared_groups,
        f"Leaky: {data.leak}": data.leak,
        data.note: data.note,
        "Groups are unknown, so the data is split by sample. Scores may not hold for new people or videos.": (
            not data.has_groups and not data.lone_group
        ),
        f"All samples are of {data.lone_group}, so the scores hold within that person or source only.": data.lone_group,
        f"Unfinished rows, which are not ranked: {unfinished}.": unfinished,
        f"Broken samples excluded: {data.excluded:,}.": data.excluded,
        f"Only {table.test_groups} test groups: the intervals are rough. See each group's score.": (
            0 < table.test_groups < FEW_GROUPS
        ),
    }
    return [note for note, applies in notes.items() if applies]


def verdict(table: Table) -> str:
    """Who wins, and how surely."""
    if not table.ranked:
        return "No model has finished all of its folds."
    best, *others = table.ranked
    score, measure = best.score, table.task.scores[table.measure]
    if measure.is_percent:
        amount = f"{score.value:.1%} {measure.noun} (95% interval {score.low:.1%} to {score.high:.1%})"
    else:
        amount = f"an {measure.noun} of {score.value:.3f} (95% interval {score.low:.3f} to {score.high:.3f})"
    lead = f"{best.name} leads with {amount}"
    tied = [row for row, p in zip(others, table.p_values[0, 1:], strict=True) if p > ALPHA]
    if best.is_chance:
        return f"No model beats chance, which scores {best.primary.value:.1%} {primary_score(table).noun}."
    if not tied:
        return f"{lead}, and is significantly better than every other row."
    if table.test_groups <= TOO_FEW_TO_TEST:
        return f"{lead}. With {table.test_groups} test groups, no difference can be significant."
    names = [row.name for row in sorted(tied, key=lambda row: not row.is_chance)]
    listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return f"{lead}, but is not significantly better than {listed}."
