"""What a study of joint subsets shows: how many joints a model needs, and which."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from actionbench.bench.config.nested import flatten
from actionbench.bench.grids import Grid, count, grid, interval, percent, text
from actionbench.bench.report.figures import COLOURS, WIDTH, Plot, intervals, new_figure
from actionbench.bench.report.verdicts import primary_score
from actionbench.bench.statistics.inference import Estimate, Jackknife
from actionbench.bench.statistics.pooling import Pool
from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table

PAIRS_KEY = "views.joints.pairs"
WRISTS = frozenset({"wrist"})
KEPT_WITHIN = 0.02  # The paper's wrists lose this much.

Subsets = dict[frozenset[str], Row]


def findings(table: Table) -> Iterator[str]:
    for full, subsets in _studies(table):
        if wrists := subsets.get(WRISTS):
            gap = wrists.gain_over(full, table.task.primary).interval
            answer = "keep" if gap.low > -KEPT_WITHIN else "do not keep" if gap.high < 0 else "may not keep"
            yield (
                f"Wrists alone {answer} the {primary_score(table).noun} of {full.name}: "
                f"{wrists.primary.value:.1%} against {full.primary.value:.1%}, "
                f"a change of {100 * gap.value:+.1f} points "
                f"(95% interval {100 * gap.low:+.1f} to {100 * gap.high:+.1f})."
            )


def grids(table: Table) -> Iterator[Grid]:
    columns = {"Pair": text("pair"), "Gain": percent("gain", "+"), "95% interval": interval("gain", "+")}
    for full, subsets in _studies(table):
        rows = [{"pair": pair, "count": n} | gain.named("gain") for pair, gain, n in _marginal_effects(subsets)]
        note = "Points, averaged over the subsets that ran both with and without the pair."
        yield grid(f"Each pair's marginal effect on {full.name}", rows, columns | {"Comparisons": count("count")}, note)


def plots(table: Table) -> Iterator[Plot]:
    for number, (full, subsets) in enumerate(_studies(table)):
        caption = f"{full.name} on each subset of joints. The line joins each size's best, as picked on the test data."
        yield Plot(f"joints{number or ''}", caption, partial(_by_size, subsets, primary_score(table).title))
        if effects := [(pair, gain) for pair, gain, _ in _marginal_effects(subsets)]:
            caption = f"What adding each pair gains {full.name}, with its 95% interval."
            yield Plot(f"pairs{number or ''}", caption, partial(intervals, effects, 0, "Gain, points"))


def _studies(table: Table) -> Iterator[tuple[Row, Subsets]]:
    studies: dict[Row, Subsets] = defaultdict(dict)
    for row in table.ranked:
        if row.full and row.full.seeds and list(changes := flatten(row.spec.changes)) == [PAIRS_KEY]:
            studies[row.full][frozenset(changes[PAIRS_KEY])] = row
    for full, subsets in studies.items():
        yield full, subsets | {frozenset(flatten(full.spec.config["model"]).get(PAIRS_KEY) or ["all"]): full}


def _marginal_effects(subsets: Subsets) -> list[tuple[str, Estimate, int]]:
    first = next(iter(subsets.values()))

    def pooled(rows: list[Row]) -> Jackknife:
        fits = [(record.fit, first.task.essentials(record.predictions)) for row in rows for record in row.records]
        return Pool(first.task, first.spec.data.classes, fits).jackknife(first.task.primary)

    effects = []
    for pair in sorted(frozenset().union(*subsets)):
        if larger := [subset for subset in subsets if pair in subset and subset - {pair} in subsets]:
            sides = [subsets[subset] for subset in larger], [subsets[subset - {pair}] for subset in larger]
            effects.append((pair, pooled(sides[0]).gain_over(pooled(sides[1])).interval, len(larger)))
    return sorted(effects, key=lambda effect: -effect[1].value)


def _by_size(subsets: Subsets, title: str) -> Figure:
    figure = new_figure(WIDTH, 3.4)
    axes = figure.subplots()
    points = {
        subset: (row.records[0].metadata.inputs[0][-1], 100 * row.primary.value) for subset, row in subsets.items()
    }
    kinds = (True, "o", "with the wrists", -0.12), (False, "x", "without", 0.12)
    for (has_wrists, marker, name, nudge), colour in zip(kinds, COLOURS, strict=False):
        shown = [point for subset, point in points.items() if (subset >= WRISTS) == has_wrists]
        axes.plot(
            [x + nudge for x, _ in shown], [y for _, y in shown], marker, color=colour, ms=4, alpha=0.7, label=name
        )
    best = dict(sorted(points.values()))
    axes.plot(list(best), list(best.values()), color="0.35", linewidth=1)
    axes.set(xlabel="Joints", ylabel=f"{title}, %")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="lower right")
    return figure
