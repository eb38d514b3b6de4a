"""The grids of a leaderboard, as plain text that each format then escapes."""

from collections.abc import Collection, Sequence

from actionbench.bench.grids import Facts, Grid, both, count, decimal, grid, interval, percent, text
from actionbench.bench.report import joints, learning_curves
from actionbench.bench.report.diagnosis import label_error_grid, slice_grids
from actionbench.bench.report.frames import describe
from actionbench.bench.report.verdicts import against_chance, heading, primary_score, sample_size, terms
from actionbench.bench.statistics.tables import CHANCE, FEW_GROUPS, Table, shuffled_twins

FRONTIER = "\N{BLACK STAR}"
COSTS = {
    "Latency, ms": lambda facts: decimal("latency_ms")(facts) + f" {FRONTIER}" * facts["on_frontier"],
    "Parameters": count("parameters"),
    "GFLOPs": decimal("flops", 1e-9, digits=3),
    "Training, s": decimal("train_seconds"),
}
FRONTIER_NOTE = f"{FRONTIER} marks a row that no other beats on both score and latency."
COSTS_NOTE = f"Training is per fold. Latency is per sample, preprocessing included. {FRONTIER_NOTE}"
GIVEN = {
    "Labels per class": text("labels"),
    "Input": text("input"),
    "Epochs": count("epochs"),
    "Pretraining": text("pretraining"),
    "Tuning trials": lambda facts: str(facts["trials"] or ""),
}


def _facts(table: Table) -> list[Facts]:
    labels = learning_curves.labels_given(table)
    return [
        describe(table, row)
        | {"name": row.name + " [imported]" * row.spec.imported, "row": row, "labels": labels.get(row)}
        for row in table.rows
    ]


def findings(table: Table) -> list[str]:
    """What follows the verdict."""
    sentences = against_chance(table), learning_curves.finding(table)
    return [*filter(None, sentences), *joints.findings(table), *sample_size(table)]


def main_grids(table: Table) -> list[Grid]:
    """Ranking, ablations and unfinished rows: what the terminal shows too."""
    rows, scores = _facts(table), table.task.scores
    ranking = {
        "Rank": count("rank"),
        "Model": text("name"),
        scores[table.measure].title: percent(table.measure),
        "95% interval": interval(table.measure),
        "Permutation p": decimal("permutation_p", digits=3),
        **{scores[name].title: percent(name) for name in table.task.headline},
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
            "Percent, pooled over the test folds. "
            "A rank is a tier: it reaches down to the last row that cannot be told from its first.",
        ),
        learning_curves.scores_grid(table),
        grid(
            "Ablations",
            [facts for facts in rows if "effect" in facts],
            ablations,
            f"Points of {scores[table.measure].noun} against the full model, on the same samples. "
            "An interval that spans zero shows no effect.",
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


def diagnosis_grids(table: Table) -> list[Grid]:
    return [*slice_grids(table), label_error_grid(table)]


def given_grid(table: Table) -> Grid:
    rows = [facts for facts in _facts(table) if facts["seeds"] and not facts["row"].is_chance]
    return grid(
        "Given and spent", rows, {"Model": text("name"), **COSTS, **GIVEN, "Hardware": text("hardware")}, COSTS_NOTE
    )


def summary_grid(table: Table) -> Grid:
    """The page's one table, with a line for each of `table.ranked`."""
    columns = {
        "Rank": count("rank"),
        "Model": text("name"),
        table.task.scores[table.measure].title: percent(table.measure),
        "95% interval": interval(table.measure),
        **COSTS,
        "Permutation p": decimal("permutation_p", digits=3),
        **GIVEN,
    }
    return grid("Ranking", [facts for facts in _facts(table) if facts["seeds"]], columns)


def summary_terms(table: Table, columns: Collection[str]) -> dict[str, str]:
    score = table.task.scores[table.measure]
    about = {
        "Rank": "A tier. It reaches down to the last row that cannot be told from its first.",
        score.title: f"{score.about[:1].upper()}{score.about[1:] or score.title}, in percent, on the test folds.",
        "95% interval": "Intervals like this hold the true score in 95 studies of 100.",
        "Labels per class": "Labelled samples of each class that a fit saw.",
        "Latency, ms": f"For one sample, with its preprocessing. {FRONTIER_NOTE}",
        "GFLOPs": "Billions of arithmetic operations for one sample.",
        "Training, s": "For one fold.",
        "Permutation p": "How often shuffled labels score as high. It does not allow for the number of rows.",
    }
    return {name: about[name] for name in columns if name in about}


def detail_grids(table: Table) -> list[Grid]:
    rows = [facts for facts in _facts(table) if facts["seeds"]]
    task, primary = table.task, table.task.primary
    spreads = {
        "Fold SD": percent(f"{primary}_fold_sd"),
        "Seed SD": lambda facts: f"{percent(f'{primary}_seed_sd')(facts)} ({facts['seeds']} seeds)",
    }
    grids: list[Grid | None] = []
    for title, names in task.score_tables.items():
        columns = {"Model": text("name"), **{task.scores[name].title: both(name) for name in names}}
        shown = [name for name in names if any(name in facts for facts in rows)]
        note = f"Percent, with 95% intervals. {terms(table, shown)}"
        if not grids:
            columns, note = columns | spreads, f"{note} SD is the standard deviation of {task.scores[primary].noun}."
        grids.append(grid(title, [facts for facts in rows if names[-1] in facts], columns, note))
    grids.append(_by_group(table))
    return [one for one in grids if one and one.rows]


def _by_group(table: Table) -> Grid | None:
    if not 0 < table.test_groups < FEW_GROUPS:
        return None
    header = ["Model", *table.ranked[0].outcomes.groups[1]]
    statistics = {row.name: row.outcomes.statistic(table.task.primary) for row in table.ranked}
    rows = [[name, *(f"{100 * value:.1f}" for value in score(sums))] for name, (sums, score) in statistics.items()]
    return Grid(f"{primary_score(table).title} in each test group", header, rows)


def _condition_grids(table: Table) -> list[Grid]:
    stressed, transferred, title = [], [], primary_score(table).title
    for row in table.ranked:
        clean = {"name": row.name, "clean": row.primary.value}
        if row.robustness:
            # Levels ascend, so the strongest stays.
            stressed.append(clean | {f"@{name}": score.value for (name, _), score in sorted(row.robustness.items())})
        for condition, score in row.conditions:
            if target := condition.target:
                about = {"target": f"{target.name} ({target.digest[:6]})", "samples": target.samples}
                transferred.append(clean | about | score.named("score") | {"excluded": target.excluded})
    start = {"Model": text("name"), "Clean": percent("clean")}
    names = sorted({key for facts in stressed for key in facts if key[0] == "@"})
    corruptions = {key[1:].replace("_", " ").capitalize(): percent(key) for key in names}
    transfer = {"Tested on": text("target"), "Samples": count("samples"), "Left out": count("excluded")}
    return [
        grid(
            "Robustness",
            stressed,
            start | corruptions,
            f"{title} at each corruption's strongest level. A model that frozen frames do not hurt uses no motion.",
        ),
        grid(
            "Transfer",
            transferred,
            start | transfer | {title: both("score")},
            "Each fold's model, on the other dataset's mapped classes. Copies of the training data are left out.",
        ),
    ]


def overview_grids(tables: Sequence[Table]) -> list[Grid]:
    """What only several tables together can show."""
    if len(tables) < 2:
        return []
    titles = [heading(table) for table in tables]
    titles = [f"{t} {table.id}" if titles.count(t) > 1 else t for t, table in zip(titles, tables, strict=True)]
    titles = [f"{title}, {t.task.scores[t.measure].noun}" for title, t in zip(titles, tables, strict=True)]
    cells = [
        {
            row.name: f"{100 * row.score.value:.1f}" + f" (rank {row.rank})" * bool(row.rank)
            for row in table.ranked
            if not row.spec.changes or row.effect is None
        }
        for table in tables
    ]
    in_order = dict.fromkeys(name for column in sorted(cells, key=len, reverse=True) for name in column)
    names = sorted(in_order, key=lambda name: name == CHANCE)
    rows = [[name, *(column.get(name, "") for column in cells)] for name in names]
    note = "Percent, without ablations. A rank is a tier, as in each table. Different columns are not comparable."
    inflation = grid(
        "Inflation from shuffled folds",
        [
            {"data": grouped.spec.data.name, "name": fair.name, "protocol": grouped.spec.split.protocol}
            | {"grouped": fair.primary.value, "shuffled": leaky.primary.value}
            | leaky.gain_over(fair, fair.task.primary).interval.named("gain")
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
        "Points that a model gains when one group's samples may lie on both sides.",
    )
    return [one for one in (Grid("Across datasets", ["Model", *titles], rows, note), inflation) if one.rows]
