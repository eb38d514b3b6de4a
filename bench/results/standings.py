"""Arrange records into tables of comparable rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from actionbench.bench.config.nested import flatten
from actionbench.bench.results.folder import Result, ResultsFolder
from actionbench.bench.results.inference import ALPHA, Measure, pairwise_p_values
from actionbench.bench.results.predictions import probability_columns
from actionbench.bench.results.records import Entry, Failure, Record
from actionbench.bench.results.rows import Row
from actionbench.datamodules.digests import digest
from actionbench.datamodules.errors import InputError

CHANCE = "chance"
FEW_GROUPS = 8


@dataclass(eq=False)
class Table:
    """Rows that saw the same data and folds."""

    entry: Entry  # Any of its entries, for their data and split.
    content: dict[str, str]
    rows: list[Row] = field(default_factory=list)
    p_values: np.ndarray = field(default_factory=lambda: np.ones((0, 0)))  # Between the ranked rows.

    @property
    def ranked(self) -> list[Row]:
        return [row for row in self.rows if row.seeds]

    @property
    def measure(self) -> Measure:
        return self.rows[0].measure

    @property
    def id(self) -> str:
        return digest(_table_key(self.entry), self.content)[:8]

    @property
    def test_groups(self) -> int:
        return len(self.ranked[0].outcomes.group_sizes) if self.ranked else 0

    def accepts(self, entry: Entry) -> bool:
        same_content = all(self.content.get(modality, own) == own for modality, own in entry.data.content.items())
        return same_content and _table_key(entry) == _table_key(self.entry)


def read_tables(results_dir: Path) -> list[Table]:
    if not results_dir.is_dir():
        raise InputError(f"The results folder {results_dir} does not exist.")
    return arrange(*ResultsFolder(results_dir).read())


def arrange(results: Sequence[Result], failures: Sequence[Failure]) -> list[Table]:
    rows: dict[str, Row] = {}

    # An imported entry's source is its predictions, which differ by seed. They pool unless one seed has two sets.
    imports = defaultdict(set)
    for entry in (result.record.entry for result in results if result.record.entry.imported):
        imports[entry.name(0, "seed", "source")].add((entry.seed, entry.source))
    pooled = {name for name, sets in imports.items() if len(sets) == len(dict(sets))}

    def row_of(entry: Entry) -> Row:
        name = entry.name(0, "seed", "source") if entry.imported else ""
        return rows.setdefault(name if name in pooled else entry.name(0, "seed"), Row(entry))

    for result in results:
        row_of(result.record.entry).found.setdefault((result.record.entry.seed, result.record.fold), result)
    for failure in failures:
        if failure.fold != "final" and (failure.entry.seed, failure.fold) not in row_of(failure.entry).found:
            row_of(failure.entry).failures.append(failure)

    tables: list[Table] = []
    for _, row in sorted(rows.items(), key=lambda item: (_table_key(item[1].entry), item[0])):
        if not (table := next((table for table in tables if table.accepts(row.entry)), None)):
            tables.append(table := Table(row.entry, {}))
        table.content |= row.entry.data.content
        table.rows.append(row)
    for table in tables:
        _name_variants(table.rows)
        _link_ablations(table.rows)
        _rank(table)
    return tables


def shuffled_twins(tables: Sequence[Table]) -> Iterator[tuple[Table, Row, Row]]:
    """Each grouped table and row, with the same model's row on the same samples under shuffled folds."""
    leaky = {r.entry.name(0, "seed", "split"): r for t in tables if t.entry.split.is_shuffled for r in t.ranked}
    for table in tables:
        if not table.entry.split.is_shuffled and not table.entry.split.shared_groups:
            for row in table.ranked:
                twin = leaky.get(row.entry.name(0, "seed", "split"))
                if twin and not row.is_chance and row.outcomes.groups[1].equals(twin.outcomes.groups[1]):
                    yield table, row, twin


def _table_key(entry: Entry) -> tuple[str, ...]:
    return entry.data.name, entry.split.protocol, entry.data.digest, entry.split.digest


def _name_variants(rows: list[Row]) -> None:
    """Name rows by the settings that differ, and by their code only where nothing else does."""

    def add(describe: Callable[[Entry], dict[str, object]], sibling_key: Callable[[Row], object]) -> None:
        families = defaultdict(list)
        for row in rows:
            families[sibling_key(row)].append((row, describe(row.entry)))
        for family in families.values():
            keys = dict.fromkeys(key for _, settings in family for key in settings)
            differing = [key for key in keys if len({repr(settings.get(key)) for _, settings in family}) > 1]
            for row, settings in family:
                words = [f"{key.removeprefix('model.')}={settings[key]}" for key in differing if key in settings]
                row.variant = ", ".join(filter(None, [row.variant, *words]))

    def without_search(entry: Entry) -> dict[str, object]:
        return {key: value for key, value in flatten(entry.config).items() if not key.startswith("tune.search")}

    def sibling(row: Row) -> object:
        return row.entry.model, row.entry.ablation, row.variant

    add(without_search, lambda row: row.entry.model)
    add(lambda entry: {"source": entry.source[:8]}, lambda row: (row.entry.model, row.variant))
    add(lambda entry: flatten(entry.config) | flatten(entry.changes), sibling)
    add(lambda entry: {"record": entry.name(0, "seed")[-8:]}, sibling)


def _link_ablations(rows: list[Row]) -> None:
    def base(row: Row) -> str:
        return digest(row.entry.model, row.entry.config, row.entry.source)

    full = {base(row): row for row in rows if row.entry.ablation == "none"}
    for row in rows:
        row.full = full.get(base(row)) if row.entry.ablation != "none" else None


def _rank(table: Table) -> None:
    """A row's rank is one plus the number of rows that are significantly better.

    Two classes are ranked by ROC AUC, since accuracy rewards always naming the commoner one.
    """
    if table.ranked:
        by_auc = len(table.entry.data.classes) == 2 and all("roc_auc" in row.scores for row in table.ranked)
        table.rows.append(_chance(table.ranked[0], by_auc))
        for row in table.rows:
            row.measure = "roc_auc" if by_auc else "accuracy"
    table.rows.sort(key=lambda row: (-row.score.value if row.seeds else 1, row.name))
    if ranked := table.ranked:
        table.p_values = pairwise_p_values([row.outcomes for row in ranked], table.measure)
        for place, row in enumerate(ranked):
            row.rank = 1 + int((table.p_values[place, :place] <= ALPHA).sum())


def _chance(row: Row, with_probabilities: bool) -> Row:
    """Always answer with the training side's commonest class."""
    entry = Entry(data=row.entry.data, split=row.entry.split, model=CHANCE, config={}, source="")
    chance = Row(entry)
    for result in row.results[: entry.split.folds]:
        record = result.record
        guesses = result.predictions[["sample_id", "group", "fold", "label"]].assign(predicted=record.majority)
        if with_probabilities:
            guesses[probability_columns(entry.data.classes)] = 0.5
        plain = Record(entry=entry, fold=record.fold, tested=record.tested, majority=record.majority)
        chance.found[0, record.fold] = Result(result.folder / CHANCE, plain, guesses)
    return chance
