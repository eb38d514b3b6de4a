"""A table in words: what it is, what to beware of, and who wins."""

from collections.abc import Iterable, Iterator

from actionbench.bench.config.nested import flatten
from actionbench.bench.statistics.inference import Replicates
from actionbench.bench.statistics.ranking import groups_needed, is_training_noisier
from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import FEW_GROUPS, Table
from actionbench.bench.tasks.task import Score

DIFFERENCE_TO_DETECT = 0.05
MOST_NAMED = 5
FITTED_ONLY = (
    "One split and one seed cannot show how much training varies, so this speaks of these fitted models only, "
    "and not of their methods. Use protocol=kfold, or add repeats."
)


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
    all_classes = max(row.spec.data.all_classes for row in table.rows)
    reduced = [row for row in table.models if row.spec.reductions]
    reductions = dict.fromkeys(one for row in reduced for one in row.spec.reductions)
    notes = {
        "Simulated data: it supports no claim about methods.": data.simulated,
        "Leaky: shuffled folds ignore groups, so these scores are too high.": split.is_shuffled,
        f"Leaky: {split.shared_groups:,} groups lie on two sides of a split.": split.shared_groups,
        f"Leaky: {data.leak}": data.leak,
        "Development set: the shipped defaults were chosen on this data, so their scores may be high.": any(
            row.spec.data.is_development_set for row in table.rows
        ),
        f"A subset of the classes: {len(data.classes)} of {all_classes}. Scores on all classes will differ.": (
            len(data.classes) < all_classes
        ),
        f"Reduced budget in {len(reduced)} of {len(table.models)} rows: {', '.join(reductions)}.": reduced,
        data.note: data.note,
        "Groups are unknown, so the data is split by sample. Scores may not hold for new people or videos.": (
            not data.has_groups and not data.lone_group
        ),
        f"All samples are of {data.lone_group}, so the scores hold within that person or source only.": data.lone_group,
        FITTED_ONLY: table.replicates is Replicates.NONE,
        "All seeds were trained on one split, so this holds for that training set.": table.replicates
        is Replicates.SEEDS,
        f"Not every row has the score {table.rank_by}, so the table is ranked by {table.measure}.": (
            table.ranked and table.rank_by not in ("auto", table.measure)
        ),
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
    best, *others = table.models
    amount, chance = _amount(best), next(row for row in table.ranked if row.is_chance)
    if not any(row.beats_chance for row in table.models):
        level = _amount(chance, interval=False)
        return f"No model beats chance, which has {level}. The highest is {best.name}, with {amount}."
    if not others:
        return f"{best.name} beats chance, with {amount}."
    lead = f"{'Of these fitted models, ' * (table.replicates is Replicates.NONE)}{best.name} leads with {amount}"
    if not (tied := [chance.name] * (not best.beats_chance) + [row.name for row in others if row.rank == 1]):
        return f"{lead}, and is significantly better than every other row."
    *first, last = tied if len(tied) <= MOST_NAMED else [*tied[: MOST_NAMED - 1], f"{len(tied) - MOST_NAMED + 1} more"]
    listed = f"{', '.join(first)} or {last}" if first else last
    return f"{lead}, but is not significantly better than {listed}."


def against_chance(table: Table) -> str:
    """Empty where the verdict has said it."""
    count, total = sum(bool(row.beats_chance) for row in table.models), len(table.models)
    if total == 1 or not count:
        return ""
    return "Every row beats chance." if count == total else f"{count} of the {total} rows beat chance significantly."


def explanation(row: Row) -> str:
    """What a row is, from its YAML. An ablation that says nothing of itself shows the settings that it changes."""
    spec = row.spec
    if row.is_chance:
        return "Looks at no sample, and answers with what was commonest in training."
    if spec.imported and not spec.about:
        return "Predictions that were made elsewhere."
    if not spec.changes:
        return spec.about.partition("\n")[0]
    changes = ", ".join(f"{key}={value}" for key, value in flatten(spec.changes).items() if "_partial_" not in key)
    return spec.ablation_about or f"With {changes}."


def terms(table: Table, names: Iterable[str]) -> str:
    """What these scores are."""
    scores = (table.task.scores[name] for name in dict.fromkeys(names))
    return " ".join(f"{score.title} is {score.about}." for score in scores if score.about)


def sample_size(table: Table) -> Iterator[str]:
    """What it would take to tell two of its rows apart."""
    if table.test_groups < 2:
        return
    needed = groups_needed(table.gaps, table.test_groups, DIFFERENCE_TO_DETECT)
    unit = "groups" if table.spec.data.has_groups else "distinct samples"
    advice = " Training varies more than testing here, so add seeds too." * is_training_noisier(table.gaps)
    yield (
        f"To detect {100 * DIFFERENCE_TO_DETECT:g} points you need about {needed:,} {unit}, "
        f"and this table tests {table.test_groups:,}.{advice}"
    )


def _amount(row: Row, interval: bool = True) -> str:
    score, measure = row.score, row.task.scores[row.measure]
    style = ".1%" if measure.is_percent else ".3f"
    amount = (
        f"{score.value:{style}} {measure.noun}" if measure.is_percent else f"an {measure.noun} of {score.value:{style}}"
    )
    return amount + f" (95% interval {score.low:{style}} to {score.high:{style}})" * interval
