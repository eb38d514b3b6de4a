"""Arrange records into tables of comparable rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from actionbench.bench.config.nested import flatten
from actionbench.bench.records.folder import ResultsFolder
from actionbench.bench.records.record import Record
from actionbench.bench.records.schema import Failure, FitMetadata, RunSpec
from actionbench.bench.statistics.inference import Replicates, Uncertain
from actionbench.bench.statistics.ranking import Contest
from actionbench.bench.statistics.rows import Row
from actionbench.bench.tasks.task import Task, task_named, task_names
from actionbench.datamodules.errors import InputError, suggest
from actionbench.datamodules.files.digests import digest

CHANCE = "chance"
FEW_GROUPS = 8
RIVALS = 3
# Release 0.1.0 gave these names to networks with the motion layer. Their rows always say so.
PAPERS_NETWORKS, MOTION = ("cnn3d_lstm", "transformer", "cnn3d_trn", "cnn3d_transformer"), "model.network.motion"


@dataclass(eq=False)
class Table:
    """Rows that saw the same data and folds."""

    spec: RunSpec  # Any of its rows', for their data and split.
    content: dict[str, str]
    rows: list[Row] = field(default_factory=list)
    rank_by: str = "auto"  # What the user asked for, which its rows may lack.
    gaps: list[Uncertain] = field(default_factory=list)  # From the best model to its nearest rivals, or else to chance.

    @property
    def ranked(self) -> list[Row]:
        return [row for row in self.rows if row.seeds]

    @property
    def models(self) -> list[Row]:
        return [row for row in self.ranked if not row.is_chance]

    @cached_property
    def frontier(self) -> list[Row]:
        """The timed models that no other beats on both score and latency."""
        points = {row: (row.score.value, -seconds) for row in self.models if (seconds := row.mean("latency_seconds"))}
        return [
            row
            for row, (score, speed) in points.items()
            if not any(s >= score and v >= speed and (s, v) != (score, speed) for s, v in points.values())
        ]

    @property
    def replicates(self) -> Replicates:
        """The least that any model has to show the variance of its training."""
        return min((row.pool.replicates for row in self.models), key=lambda kind: kind.value, default=Replicates.FOLDS)

    @property
    def task(self) -> Task:
        return task_named(self.spec.task)

    @property
    def measure(self) -> str:
        return self.rows[0].measure or self.task.primary

    @property
    def id(self) -> str:
        return digest(_table_key(self.spec), self.content)[:8]

    @property
    def test_groups(self) -> int:
        return len(self.ranked[0].outcomes.group_sizes) if self.ranked else 0

    def accepts(self, spec: RunSpec) -> bool:
        same_content = all(self.content.get(name, content) == content for name, content in spec.data.content.items())
        return same_content and _table_key(spec) == _table_key(self.spec)


def read_tables(results_dir: Path, rank_by: str | None = None) -> list[Table]:
    if not results_dir.is_dir():
        raise InputError(f"The results folder {results_dir} does not exist.")
    folder = ResultsFolder(results_dir)
    return arrange(*folder.read(), checked_rank_by(rank_by or folder.rank_by()))


def checked_rank_by(name: str) -> str:
    scores = (item for task in task_names() for item in task_named(task).scores.items())
    if name not in (known := ["auto", *(key for key, score in scores if score.can_rank)]):
        raise InputError(f"Tables cannot be ranked by {name}. {suggest(name, known)}")
    return name


def arrange(records: Sequence[Record], failures: Sequence[Failure], rank_by: str = "auto") -> list[Table]:
    rows: dict[str, Row] = {}

    # An imported run's source is its predictions, which differ by seed. They pool unless one seed has two sets.
    imports = defaultdict(set)
    for spec in (record.spec for record in records if record.spec.imported):
        imports[spec.name(0, "seed", "source")].add((spec.seed, spec.source))
    pooled = {name for name, sets in imports.items() if len(sets) == len(dict(sets))}

    def row_of(spec: RunSpec) -> Row:
        name = spec.name(0, "seed", "source") if spec.imported else ""
        return rows.setdefault(name if name in pooled else spec.name(0, "seed"), Row(spec))

    for record in records:
        row_of(record.spec).found.setdefault((record.spec.seed, record.metadata.fold), record)
    for failure in failures:
        if failure.fold != "final" and (failure.spec.seed, failure.fold) not in row_of(failure.spec).found:
            row_of(failure.spec).failures.append(failure)

    tables: list[Table] = []
    for _, row in sorted(rows.items(), key=lambda item: (_table_key(item[1].spec), item[0])):
        if not (table := next((table for table in tables if table.accepts(row.spec)), None)):
            tables.append(table := Table(row.spec, {}, rank_by=rank_by))
        table.content |= row.spec.data.content
        table.rows.append(row)
    for table in tables:
        _name_variants(table.rows)
        _link_ablations(table.rows)
        _give_titles(table.rows)
        _rank(table)
    return tables


def shuffled_twins(tables: Sequence[Table]) -> Iterator[tuple[Table, Row, Row]]:
    """Each grouped table and row, with the same model's row on the same samples under shuffled folds."""
    leaky = {r.spec.name(0, "seed", "split"): r for t in tables if t.spec.split.is_shuffled for r in t.ranked}
    for table in tables:
        if not table.spec.split.is_shuffled and not table.spec.split.shared_groups:
            for row in table.ranked:
                twin = leaky.get(row.spec.name(0, "seed", "split"))
                if twin and not row.is_chance and row.outcomes.groups[1].equals(twin.outcomes.groups[1]):
                    yield table, row, twin


def _table_key(spec: RunSpec) -> tuple[str, ...]:
    task = spec.model_dump(include={"task"}, exclude_defaults=True).values()  # Published tables keep their ids.
    return spec.data.name, spec.split.protocol, spec.data.digest, spec.split.digest, *task


def _name_variants(rows: list[Row]) -> None:
    """Name rows by the settings that differ, and by their code only where nothing else does."""

    def differs(key: str, family: list[tuple[Row, dict[str, object]]]) -> bool:
        # Rows with few labels say so in any case, and are never refitted. So they rename no other row.
        compared = (
            settings for row, settings in family if row.spec.per_class is None or not key.startswith("protocol.")
        )
        return len({repr(settings.get(key)) for settings in compared}) > 1

    def add(describe: Callable[[RunSpec], dict[str, object]], sibling_key: Callable[[Row], object]) -> None:
        families = defaultdict(list)
        for row in rows:
            families[sibling_key(row)].append((row, describe(row.spec)))
        for family in families.values():
            keys = dict.fromkeys(key for _, settings in family for key in settings)
            differing = [key for key in keys if differs(key, family)]
            for row, settings in family:
                words = [f"{key.removeprefix('model.')}={settings[key]}" for key in differing if key in settings]
                row.differences = ", ".join(filter(None, [row.differences, *words]))

    def without_search(spec: RunSpec) -> dict[str, object]:
        return {key: value for key, value in flatten(spec.config).items() if not key.startswith("tune.search")}

    def sibling(row: Row) -> object:
        return row.spec.model, row.spec.ablation, row.variant

    def same_config(row: Row) -> object:
        # The source of a fusion or an import moves with its number of labels.
        return row.spec.model, row.differences if "model" in row.spec.config else row.variant

    add(without_search, lambda row: row.spec.model)
    for row in rows:
        has_motion = flatten(row.spec.config).get(MOTION)
        if row.spec.model in PAPERS_NETWORKS and has_motion and "network.motion" not in row.differences:
            row.differences = ", ".join(filter(None, [row.differences, "network.motion=True"]))
    add(lambda spec: {"source": spec.source[:8]}, same_config)
    add(lambda spec: flatten(spec.config) | flatten(spec.changes), sibling)
    add(lambda spec: {"record": spec.name(0, "seed")[-8:]}, sibling)


def _link_ablations(rows: list[Row]) -> None:
    def base(row: Row) -> str:
        return digest(row.spec.model, row.spec.config, row.spec.source)

    full = {base(row): row for row in rows if row.spec.ablation == "none"}
    for row in rows:
        row.full = full.get(base(row)) if row.spec.ablation != "none" else None


def _give_titles(rows: list[Row]) -> None:
    """A row that came later may have a renamed one's name. That one then says which record it is."""
    for row in rows:
        row.title = next(filter(None, (record.title() for record in row.found.values())), "")
    uses = Counter(row.name for row in rows)
    for renamed in {row if row.title else row.full for row in rows if uses[row.name] > 1}:
        if renamed and renamed.title:
            renamed.title += f" (record={renamed.spec.name(0, 'seed')[-8:]})"


def _rank(table: Table) -> None:
    if table.ranked:
        available = set.intersection(*(set(row.outcomes.available) for row in table.ranked))
        measure = (
            table.rank_by if table.rank_by in available else table.task.measure(table.spec.data.classes, available)
        )
        fullest = min(table.ranked, key=lambda row: row.spec.per_class is not None)
        table.rows.append(chance := _chance(fullest, measure))
        for row in table.rows:
            row.measure = measure
    table.rows.sort(key=lambda row: (-row.score.value if row.seeds else 1, row.name))
    if table.ranked:
        leader, *others = scores = [row.pool.jackknife(measure) for row in table.models]
        contest, reference = Contest(scores), chance.pool.jackknife(measure)
        for row, tier, is_better in zip(table.models, contest.tiers(), contest.beats(reference), strict=True):
            row.rank, row.beats_chance = tier, is_better
        table.gaps = [contest.gain(leader, other) for other in others[:RIVALS] or [reference]]


def _chance(row: Row, measure: str) -> Row:
    spec = RunSpec(task=row.spec.task, data=row.spec.data, split=row.spec.split, model=CHANCE, config={}, source="")
    chance = Row(spec)
    for record in row.records[: spec.split.folds]:
        fit = record.metadata
        guesses = row.task.chance(record.predictions, fit.prior, spec.data.classes, measure)
        metadata = FitMetadata(spec=spec, fold=fit.fold, tested=fit.tested, prior=fit.prior)
        chance.found[0, fit.fold] = Record(record.folder / CHANCE, metadata, guesses)
    return chance
