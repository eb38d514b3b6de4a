"""The grids of a leaderboard, as plain text that each format then escapes."""

from collections.abc import Sequence

from actionbench.bench.report import joints
from actionbench.bench.report.frames import describe
from actionbench.bench.report.grids import Facts, Grid, both, count, decimal, grid, interval, percent, text
from actionbench.bench.report.verdicts import MEASURES, heading
from actionbench.bench.results.inference import paired_difference
from actionbench.bench.results.standings import CHANCE, FEW_GROUPS, Table, shuffled_twins


def _facts(table: Table) -> list[Facts]:
    return [
        describe(table, row) | {"name": row.name + " [imported]" * row.entry.imported, "row": row} for row in table.rows
    ]


def main_grids(table: Table) -> list[Grid]:
    """Ranking, ablations and unfinished rows: what the terminal shows too."""
    rows = _facts(table)
    ranking = {
        "Rank": count("rank"),
        "Model": text("name"),
        MEASURES[table.measure]: percent(table.measure),
        "95% interval": interval(table.measure),
        "Permutation p": decimal("permutation_p", digits=3),
        "Accuracy": percent("accuracy"),
        "Precision": percent("precision"),
        "Recall": percent("recall"),
        "F1": percent("f1"),
        "Parameters": count("parameters"),
    }
    ablations = {
        "Model": text("name"),
        "Change": percent("effect", "+"),
        "95% interval": interval("effect", "+"),
        "Parameters": count("parameters"),
    }
    grids = [
        grid(
            "Ranking",
            [facts for facts in rows if facts["seeds"]],
            ranking,
            "Percent, pooled over the test folds. A rank is one plus the number of significantly better rows.",
        ),
        grid(
            "Ablations",
            [facts for facts in rows if "effect" in facts],
            ablations,
            f"Points of {MEASURES[table.measure].replace('Acc', 'acc')} against the full model, on the same samples.",
        ),
        *joints.grids(table),
        *_condition_grids(table),
        grid(
            "Incomplete",
            [facts for facts in rows if facts["status"] != "complete"],
            {"Model": text("name"), "Status": text("status")},
            "A seed that lacks a fold is not scored. Run the same command again to finish it.",
        ),
    ]
    return [one for one in grids if one.rows]


def detail_grids(table: Table) -> list[Grid]:
    rows = [facts for facts in _facts(table) if facts["seeds"]]
    labels = {
        "Model": text("name"),
        "Balanced accuracy": both("balanced_accuracy"),
        "Precision": both("precision"),
        "Recall": both("recall"),
        "F1": both("f1"),
        "Fold SD": percent("accuracy_fold_sd"),
        "Seed SD": lambda facts: f"{percent('accuracy_seed_sd')(facts)} ({facts['seeds']} seeds)",
    }
    probabilities = {
        "Model": text("name"),
        "Top-5": both("top5"),
        "ROC AUC": both("roc_auc"),
        "Calibration error": both("calibration_error"),
    }
    given = {
        "Model": text("name"),
        "Input": text("input"),
        "Epochs": count("epochs"),
        "Pretraining": text("pretraining"),
        "Tuning trials": count("trials"),
        "GFLOPs": decimal("flops", 1e-9, digits=3),
        "Training, s": decimal("train_seconds"),
        "Latency, ms": decimal("latency_ms"),
        "Hardware": text("hardware"),
    }
    grids = [
        grid("More scores", rows, labels, "Percent, with 95% intervals. SD is the standard deviation of accuracy."),
        grid(
            "Probabilities",
            [f for f in rows if "calibration_error" in f],
            probabilities,
            "Percent, with 95% intervals.",
        ),
        _by_group(table),
        grid(
            "Given and spent",
            [facts for facts in rows if not facts["row"].is_chance],
            given,
            "Training is per fold. Latency is per sample, preprocessing included.",
        ),
    ]
    return [one for one in grids if one and one.rows]


def _by_group(table: Table) -> Grid | None:
    if not 0 < table.test_groups < FEW_GROUPS:
        return None
    header = ["Model", *table.ranked[0].outcomes.groups[1]]
    rows = [[row.name, *(f"{100 * score:.1f}" for score in row.outcomes.group_accuracy)] for row in table.ranked]
    return Grid("Accuracy in each test group", header, rows)


def _condition_grids(table: Table) -> list[Grid]:
    stressed, transferred = [], []
    for row in table.ranked:
        clean = {"name": row.name, "clean": row.scores["accuracy"].value}
        if row.robustness:
            # Levels ascend, so the strongest stays.
            stressed.append(clean | {f"@{name}": score.value for (name, _), score in sorted(row.robustness.items())})
        for condition, score in row.conditions:
            if target := condition.target:
                about = {"target": f"{target.name} ({target.digest[:6]})", "samples": target.samples}
                transferred.append(clean | about | score.named("accuracy") | {"excluded": target.excluded})
    start = {"Model": text("name"), "Clean": percent("clean")}
    names = sorted({key for facts in stressed for key in facts if key[0] == "@"})
    corruptions = {key[1:].replace("_", " ").capitalize(): percent(key) for key in names}
    transfer = {"Tested on": text("target"), "Samples": count("samples"), "Left out": count("excluded")}
    return [
        grid(
            "Robustness",
            stressed,
            start | corruptions,
            "Accuracy at each corruption's strongest level. A model that frozen frames do not hurt uses no motion.",
        ),
        grid(
            "Transfer",
            transferred,
            start | transfer | {"Accuracy": both("accuracy")},
            "Each fold's model, on the other dataset's mapped classes. Copies of the training data are left out.",
        ),
    ]


def overview_grids(tables: Sequence[Table]) -> list[Grid]:
    """What only several tables together can show."""
    if len(tables) < 2:
        return []
    titles = [heading(table) for table in tables]
    titles = [f"{t} {table.id}" if titles.count(t) > 1 else t for t, table in zip(titles, tables, strict=True)]
    titles = [title + ", AUC" * (table.measure == "roc_auc") for title, table in zip(titles, tables, strict=True)]
    cells = [{r.name: f"{100 * r.score.value:.1f} (rank {r.rank})" for r in t.ranked} for t in tables]
    names = sorted({name for column in cells for name in column}, key=lambda name: (name == CHANCE, name))
    rows = [[name, *(column.get(name, "") for column in cells)] for name in names]
    note = "Accuracy or AUC, in percent. Scores from different columns are not comparable."
    inflation = grid(
        "Inflation from shuffled folds",
        [
            {"data": grouped.entry.data.name, "name": fair.name, "protocol": grouped.entry.split.protocol}
            | {"grouped": fair.scores["accuracy"].value, "shuffled": leaky.scores["accuracy"].value}
            | paired_difference(leaky.outcomes, fair.outcomes).interval.named("gain")
            for grouped, fair, leaky in shuffled_twins(tables)
        ],
        {
            "Data": text("data"),
            "Model": text("name"),
            "Against": text("protocol"),
            "Grouped": percent("grouped"),
            "Shuffled (leaky)": percent("shuffled"),
            "Inflation": percent("gain", "+"),
            "95% interval": interval("gain", "+"),
        },
        "Points of accuracy that a model gains when one group's samples may lie on both sides.",
    )
    return [one for one in (inflation, Grid("Across datasets", ["Model", *titles], rows, note)) if one.rows]
