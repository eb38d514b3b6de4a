"""What a study of `protocol.per_class` shows: whether more labels would help."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from actionbench.bench.grids import Facts, Grid, both, grid, text
from actionbench.bench.report.figures import MOST_SERIES, WIDTH, Plot, legend, new_figure, with_styles
from actionbench.bench.statistics.learning_curves import LearningCurve, in_order, learning_curves
from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table

TITLE, PLOT = "Labels per class", "labels"
MOST_NAMED = 5
MOST_LEVELS = 3
DODGE = 1.035  # Between the points of two curves at one number of labels, so that their intervals do not overlap.


def labels_given(table: Table) -> dict[Row, str]:
    """Empty where every row had all the labels."""
    if all(row.spec.per_class is None for row in table.models):
        return {}
    return {row: _given(row) for row in table.models}


def finding(table: Table) -> str:
    """What its last step gained the best model that has one."""
    for curve in learning_curves(table):
        if step := curve.last_step:
            fewer, more = step
            gain, labels = more.gain_over(fewer).interval, curve.labels
            start, end = (_amount(row, labels[row]) for row in step)
            if gain.low > 0:
                meaning = "so labels were still helping there"
            else:
                meaning = "so it did worse with more" if gain.high < 0 else "which cannot be told from no gain"
            return (
                f"From {start} to {end} labels per class, the {table.task.scores[table.measure].noun} of {curve.name} "
                f"changed by {100 * gain.value:+.1f} points "
                f"(95% interval {100 * gain.low:+.1f} to {100 * gain.high:+.1f}), {meaning}."
            )
    return ""


def scores_grid(table: Table) -> Grid:
    curves = learning_curves(table)
    titles = {0: "No labels", None: "All"}
    counts = in_order({count for curve in curves for count in curve.rows})
    columns = {"Model": text("name"), **{titles.get(count, str(count)): both(str(count)) for count in counts}}
    lines = []
    for curve in curves:
        facts: Facts = {"name": curve.name}
        for count, row in curve.rows.items():
            facts |= row.score.named(str(count))
        lines.append(facts)
    note = f"{table.task.scores[table.measure].title} in percent, with its 95% interval, on the same test folds."
    if drawn := [row for curve in curves for count, row in curve.rows.items() if count]:
        note += f" The training side has {_mean(drawn[0].available.mean())} per class on average."
        note += _shortfall(max(drawn, key=lambda row: row.spec.per_class or 0))
    return grid(TITLE, lines, columns, note)


def plots(table: Table) -> Iterator[Plot]:
    found = learning_curves(table)
    levels = [curve for curve in found if not curve.uses_labels][:MOST_LEVELS]
    curves = [curve for curve in found if curve.uses_labels][: MOST_SERIES - len(levels)]
    if levels or any(len(curve.rows) > 1 for curve in curves):
        title = table.task.scores[table.measure].title
        chance = next(row for row in table.ranked if row.is_chance).score.value
        caption = f"{title} against the mean number of labels per class, with 95% intervals. The dashed line is chance."
        caption += " A dotted line is a model that uses no labels." * bool(levels)
        caption += f" It shows the best {len(curves + levels)} of {len(found)} models." * (curves + levels != found)
        yield Plot(PLOT, caption, partial(_draw, curves, levels, chance, title))


def _given(row: Row) -> str:
    if not (count := row.spec.per_class):
        return "all" if count is None else "none"
    short = int((row.available < count).any(axis=0).sum())
    return f"{count} (fewer in {short} of {row.available.shape[1]} classes)" if short else str(count)


def _amount(row: Row, labels: float) -> str:
    if (count := row.spec.per_class) is None:
        return f"all ({_mean(labels)} on average)"
    return str(count) if labels == count else f"{count} ({_mean(labels)} on average)"


def _mean(labels: float) -> str:
    return f"{labels:,.1f}".removesuffix(".0")


def _shortfall(row: Row) -> str:
    fewest = sorted(zip(row.available.min(axis=0).tolist(), row.records[0].metadata.available, strict=True))
    if not (short := [f"{label} ({count})" for count, label in fewest if count < (row.spec.per_class or 0)]):
        return ""
    named = ", ".join(short[:MOST_NAMED]) + f" and {len(short) - MOST_NAMED} more" * (len(short) > MOST_NAMED)
    return f" In some fold these classes have fewer than {row.spec.per_class}, and give all that they have: {named}."


def _draw(curves: Sequence[LearningCurve], levels: Sequence[LearningCurve], chance: float, title: str) -> Figure:
    series = [*curves, *levels]
    figure = new_figure(WIDTH, 3.4 + 0.12 * len(series))
    axes = figure.subplots()
    lines, ticks = [], dict[float, str]()
    for number, (curve, style) in enumerate(with_styles(series)):
        scores = 100 * np.array([(row.score.value, row.score.low, row.score.high) for row in curve.rows.values()])
        if curve.uses_labels:
            places = np.array(list(curve.labels.values())) * DODGE ** (number - (len(curves) - 1) / 2)
            axes.vlines(places, scores[:, 1], scores[:, 2], color=style["color"], alpha=0.4)
            lines += axes.plot(places, scores[:, 0], markersize=5, linewidth=1.2, **style)
            # All the labels get a line of their own, since they may lie close to the largest draw.
            ticks |= {x: _mean(x) if row.spec.per_class else f"\nall: {_mean(x)}" for row, x in curve.labels.items()}
        else:
            [(value, low, high)] = scores
            axes.axhspan(low, high, color=style["color"], alpha=0.1, linewidth=0)
            lines.append(axes.axhline(value, linestyle=":", markevery=[0], clip_on=False, **style))
    if levels:
        place = 1, 100 * levels[0].rows[0].score.value
        axes.annotate("no labels", place, (0, 3), axes.get_yaxis_transform(), "offset points", ha="right", fontsize=9)
    axes.axhline(100 * chance, color="0.35", linestyle="--", linewidth=1)
    axes.set(xscale="log", xlabel="Labels per class", ylabel=f"{title}, %")
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.minorticks_off()
    axes.grid(axis="y", color="0.9")
    legend(figure, lines, series)
    return figure
