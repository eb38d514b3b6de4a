"""The gate's decision as Markdown, for a CI job's summary."""

from collections.abc import Sequence

from actionbench.bench.grids import Facts, grid, interval, percent, text
from actionbench.bench.report.formats import markdown_grid, markdown_text
from actionbench.bench.report.verdicts import FITTED_ONLY, heading
from actionbench.bench.statistics.gate import Comparison
from actionbench.bench.statistics.inference import Replicates


def gate_summary(comparisons: Sequence[Comparison], tolerance: float) -> str:
    failing = [one for one in comparisons if one.fails]
    columns = {
        "Result": text("outcome"),
        "Data": text("table"),
        "Model": text("name"),
        "Score": text("measure"),
        "Baseline": percent("baseline"),
        "Candidate": percent("candidate"),
        "Change": percent("change", "+"),
        "95% interval": interval("change", "+"),
        "Detectable drop": percent("detectable"),
        "Cause": text("cause"),
    }
    rows = [_facts(one) for one in sorted(comparisons, key=lambda one: not one.fails)]
    parts = [
        f"## actionbench: {f'{len(failing)} of {len(comparisons)} rows fail' if failing else 'no regression found'}",
        f"A row fails if it is missing, unfinished, or significantly worse by more than {100 * tolerance:g} points.",
        markdown_grid(grid("", rows, columns, "Percent.")),
    ]
    # No test sees a drop of exactly the tolerance, so the yardstick is twice that.
    if blind := [one.detectable for one in comparisons if one.detectable and one.detectable > 2 * tolerance]:
        note = (
            f"The data is too small to detect this tolerance in {len(blind)} of the rows. "
            f"A drop may need to reach {100 * max(blind):.1f} points before it reliably fails."
        )
        parts.append(f"> {markdown_text(note)}")
    if any(one.change and one.change.replicates is Replicates.NONE for one in comparisons):
        parts.append(f"> {FITTED_ONLY}")
    return "\n\n".join(parts)


def _facts(comparison: Comparison) -> Facts:
    facts: Facts = {
        "outcome": comparison.outcome.upper() if comparison.fails else comparison.outcome,
        "table": heading(comparison.table),
        "measure": comparison.table.task.scores[comparison.measure].title,
        "detectable": comparison.detectable,
    }
    for side, row in (("baseline", comparison.baseline), ("candidate", comparison.candidate)):
        if row:
            facts |= {"name": row.name, side: score.value if (score := row.scores.get(comparison.measure)) else None}
            facts["cause"] = row.status if row.status != "complete" else None
    return facts | (comparison.change.interval.named("change") if comparison.change else {})
