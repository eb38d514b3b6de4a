"""Plots. Every series has a name or a marker of its own, so none relies on colour alone."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from actionbench.bench.report.formats import one_line
from actionbench.bench.report.verdicts import primary_score
from actionbench.bench.statistics.inference import Estimate
from actionbench.bench.statistics.learning_curves import LearningCurve
from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table
from actionbench.bench.tasks.outcomes import Curve

# Okabe and Ito's palette, less its yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX<>*h"
WIDTH, MOST_SERIES, MOST_BARS = 5.4, 11, 40
STYLE: Any = {
    "font.size": 10,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "actionbench",
    "pdf.fonttype": 42,
}


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    draw: Callable[[], Figure]


@contextmanager
def styled() -> Iterator[None]:
    """Figures are built and rendered inside this."""
    with mpl.rc_context(STYLE):
        yield


def new_figure(width: float, height: float, layout: Literal["constrained"] | None = "constrained") -> Figure:
    return Figure(figsize=(width, height), layout=layout)


def rendered(figure: Figure, kind: str) -> bytes:
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with io.BytesIO() as file, warnings.catch_warnings(action="ignore"):  # Glyphs that the font lacks.
        figure.savefig(file, format=kind, dpi=110, metadata=undated)
        return file.getvalue()


def table_plots(table: Table) -> Iterator[Plot]:
    ranked = table.ranked
    if not (models := table.models):
        return
    chance, measure = next(row for row in ranked if row.is_chance).score.value, table.task.scores[table.measure]
    title = measure.title
    caption = f"{title} with its 95% interval. The dashed line is chance.{shortened(models, MOST_BARS)}"
    yield Plot(table.measure, caption, partial(intervals, [(r.name, r.score) for r in models], chance, f"{title}, %"))
    full = [row for row in models if not row.full]
    if curves := {row: curve for row in full[:MOST_SERIES] if (curve := row.outcomes.curve(table.measure))}:
        caption = curves[full[0]].caption + " Ablations are left out." * (full != models) + shortened(full, MOST_SERIES)
        yield Plot(curves[full[0]].name, caption, partial(_trade_off, curves))
    if timed := [row for row in models if row.mean("latency_seconds")]:
        caption = f"{title} against latency per sample, preprocessing included."
        caption += " Named rows are those that no other beats on both, and the rest are grey." * (
            timed != table.frontier
        )
        caption += f" Of those, the best {MOST_SERIES} are named." * (len(table.frontier) > MOST_SERIES)
        caption += f" {len(models) - len(timed)} rows have no latency." * (timed != models)
        yield Plot("cost", caption, partial(_cost, table.frontier[:MOST_SERIES], timed))
    if effects := [(row.name, row.effect) for row in models if row.effect]:
        caption = f"Each ablation's change in {measure.noun}, with its 95% interval.{shortened(effects, MOST_BARS)}"
        yield Plot("ablations", caption, partial(intervals, effects, 0, "Change, points"))
    if stressed := [row for row in models if any(level > 1 for _, level in row.robustness)]:
        title = primary_score(table).title
        caption = f"{title} as each corruption grows. Level 0 is the clean clip.{shortened(stressed, MOST_SERIES)}"
        yield Plot("robustness", caption, partial(_robustness, stressed[:MOST_SERIES], title))


def shortened(rows: Sized, most: int) -> str:
    return f" It shows the best {most} of {len(rows)} rows." * (len(rows) > most)


def row_plots(row: Row) -> Iterator[Plot]:
    if curves := [curve for record in row.records if (curve := record.curve()) is not None]:
        yield Plot("curves", "Learning curves: the mean over folds, and their range.", partial(_curves, curves))


def _curves(curves: Sequence[pd.DataFrame]) -> Figure:
    columns = [f"{side}_{name}" for side in ("train", "val") for name in ("loss", "accuracy")]
    by_epoch = pd.concat(curves).reindex(columns=["epoch", *columns]).groupby("epoch")
    mean, low, high = by_epoch.mean(), by_epoch.min(), by_epoch.max()
    figure = new_figure(WIDTH, 2.6, layout=None)
    panels = figure.subplots(
        1, 2, gridspec_kw={"left": 0.11, "right": 0.98, "bottom": 0.18, "top": 0.86, "wspace": 0.35}
    )
    for axes, measure, title, scale in zip(
        panels, ("loss", "accuracy"), ("Loss", "Accuracy, %"), (1, 100), strict=True
    ):
        for side, name, colour, dashes in zip(
            ("train", "val"), ("training", "validation"), COLOURS, ("--", "-"), strict=False
        ):
            column = f"{side}_{measure}"
            axes.plot(scale * mean[column], dashes, color=colour, label=name, marker="o" if len(mean) == 1 else "")
            axes.fill_between(mean.index, scale * low[column], scale * high[column], color=colour, alpha=0.15, lw=0)
        axes.set(xlabel="Epoch", ylabel=title)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="upper center", ncols=2)
    return figure


def intervals(estimates: Sequence[tuple[str, Estimate]], reference: float, title: str) -> Figure:
    names, values = zip(*estimates[:MOST_BARS], strict=True)
    figure = new_figure(WIDTH, 0.9 + 0.34 * len(names))
    axes = figure.subplots()
    heights = [-i for i in range(len(names))]
    axes.hlines(heights, [100 * one.low for one in values], [100 * one.high for one in values], color=COLOURS[0])
    axes.plot([100 * one.value for one in values], heights, "o", color=COLOURS[0])
    axes.axvline(100 * reference, color="0.35", linestyle="--", linewidth=1)
    axes.set_yticks(heights, [_label(name) for name in names])
    axes.set(xlabel=title, ylim=(0.4 - len(names), 0.6))
    axes.grid(axis="x", color="0.9")
    return figure


def _trade_off(curves: Mapping[Row, Curve]) -> Figure:
    rows, first = list(curves), next(iter(curves.values()))
    figure = new_figure(WIDTH, 4.4 + 0.12 * len(rows))
    axes = figure.subplots()
    for row, style in with_styles(rows):
        axes.plot(*100 * curves[row].points, markevery=0.15, markersize=5, linewidth=1.2, **style)
    legend(figure, axes.lines, rows)
    axes.plot([0, 100], [100 * height for height in first.chance], color="0.35", linestyle="--", linewidth=1)
    axes.set(xlabel=f"{first.axes[0]}, %", ylabel=f"{first.axes[1]}, %", aspect="equal")
    return figure


def _cost(rows: Sequence[Row], timed: Sequence[Row]) -> Figure:
    figure = new_figure(WIDTH, 3 + 0.12 * len(rows))
    axes = figure.subplots()
    for row, style in with_styles(rows):
        score, milliseconds = row.score, 1000 * (row.mean("latency_seconds") or 0)
        axes.vlines(milliseconds, 100 * score.low, 100 * score.high, color=style["color"], alpha=0.4)
        axes.plot(milliseconds, 100 * score.value, linestyle="", markersize=7, **style)
    others = [(1000 * (row.mean("latency_seconds") or 0), 100 * row.score.value) for row in timed if row not in rows]
    latencies, scores = np.reshape(others, (-1, 2)).T
    axes.scatter(latencies, scores, s=14, color="0.6", zorder=0)
    axes.set(xscale="log", xlabel="Latency per sample, ms", ylabel=f"{rows[0].task.scores[rows[0].measure].title}, %")
    low, high = axes.get_xlim()
    axes.set_xlim(low / 1.6, high * 1.6)
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    legend(figure, axes.lines, rows)
    return figure


def _robustness(rows: Sequence[Row], title: str) -> Figure:
    names = list(dict.fromkeys(name for row in rows for name, level in row.robustness if level > 1))
    columns = min(3, len(names))
    lines = -(-len(names) // columns)
    figure = new_figure(WIDTH, 0.8 + 1.5 * lines + 0.12 * len(rows))
    panels = figure.subplots(lines, columns, sharey=True, squeeze=False).flatten()
    for axes, name in zip(panels, names, strict=False):
        for row, style in with_styles(rows):
            points = {0: row.primary} | {level: s for (n, level), s in row.robustness.items() if n == name}
            axes.plot(list(points), [100 * score.value for score in points.values()], markersize=4, **style)
        axes.set_title(name.replace("_", " "), fontsize=10)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    for axes in panels[len(names) :]:
        axes.set_axis_off()
    figure.supylabel(f"{title}, %", fontsize=10)
    legend(figure, panels[0].lines, rows)
    return figure


def with_styles[Series: (Row, LearningCurve)](series: Sequence[Series]) -> Iterator[tuple[Series, dict]]:
    for one, colour, marker in zip(series, cycle(COLOURS), cycle(MARKERS), strict=False):
        yield one, {"color": colour, "marker": marker}


def legend[Series: (Row, LearningCurve)](figure: Figure, lines: Sequence, series: Sequence[Series]) -> None:
    figure.legend(list(lines), [_label(one.name) for one in series], loc="outside lower center", ncols=2, fontsize=9)


def _label(name: str) -> str:
    return textwrap.fill(one_line(name), 30, max_lines=2, placeholder="...")
