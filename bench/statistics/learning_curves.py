"""How a model's score grows with the number of labels per class."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """One config's rows by their `per_class`, from the fewest labels to all of them, which is None."""

    name: str
    rows: Mapping[int | None, Row]

    @property
    def uses_labels(self) -> bool:
        return 0 not in self.rows

    @property
    def labels(self) -> dict[Row, float]:
        """The mean number per class that each row saw, which is below `per_class` where a class ran out."""
        available = next(iter(self.rows.values())).available
        return {row: float((row.drawn if count else available).mean()) for count, row in self.rows.items()}

    @property
    def last_step(self) -> tuple[Row, Row] | None:
        """The last doubling of `per_class`, or without one the last step that added labels."""
        labels = self.labels if self.uses_labels else {}
        steps = [(fewer, more) for more in labels for fewer in labels if labels[fewer] < labels[more]]
        doublings = [(fewer, more) for fewer, more in steps if more.spec.per_class == 2 * (fewer.spec.per_class or 0)]
        return (doublings or steps)[-1] if steps else None


def learning_curves(table: Table) -> list[LearningCurve]:
    """Best first. Models that use no labels come last, and only beside some that were given few."""
    families: dict[str, dict[int | None, Row]] = defaultdict(dict)
    for row in table.models:
        families[row.curve_name][row.spec.per_class] = row
    curves = [
        LearningCurve(rows[None].name if None in rows else name, {k: rows[k] for k in in_order(rows) if k != 0})
        for name, rows in families.items()
        if any(rows)
    ]
    levels = [LearningCurve(row.name, {0: row}) for row in table.models if row.spec.per_class == 0]
    return curves and curves + levels


def in_order(counts: Collection[int | None]) -> list[int | None]:
    return sorted(counts, key=lambda count: (count is None, count))
