"""leaderboard.html: one file, with its styles, script and figures inside."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import jinja2
import yaml

from actionbench.bench.grids import Grid, count, grid, percent, text
from actionbench.bench.report import content, learning_curves, page_data, verdicts
from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table

MISTAKES = 8
MOST_DETAILED = 30  # The best rows of a table get per-class scores, mistakes and learning curves.

# Gives a table's samples their pictures, as data URLs by id.
Thumbnails = Callable[[Table, Sequence[str]], Mapping[str, str]]


@dataclass(frozen=True)
class Image:
    name: str
    caption: str
    file: str
    svg: bytes

    @property
    def url(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@cache
def templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("actionbench.bench.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )


def page(
    tables: Sequence[Table], images: Mapping[Table | Row, Sequence[Image]], thumbnails: Thumbnails | None = None
) -> str:
    mistakes = {row: row.outcomes.mistakes(MISTAKES) for table in tables for row in table.models[:MOST_DETAILED]}
    pictures = {}
    for table in tables:
        ids = {mistake.sample_id for row in table.rows for mistake in mistakes.get(row, [])}
        pictures[table] = thumbnails(table, sorted(ids)) if thumbnails else {}
    template = templates().get_template("leaderboard.html.jinja")
    return template.render(
        tables=tables,
        content=content,
        verdicts=verdicts,
        learning_curves=learning_curves,
        images=images,
        data=page_data,
        details=_details,
        mistakes=mistakes,
        most_detailed=MOST_DETAILED,
        pictures=pictures,
    )


def _details(row: Row) -> dict:
    spec = row.spec
    settings = spec.config | ({"ablation": spec.changes} if spec.changes else {})
    return {
        "folds": _per_fold(row),
        "commands": list(dict.fromkeys(record.spec.command for record in row.records)),
        "config": yaml.safe_dump(settings, sort_keys=False, allow_unicode=True) if settings else "",
        "provenance": _provenance(row),
    }


def _per_fold(row: Row) -> Grid:
    folds = [
        {"fold": metadata.fold, "seed": metadata.spec.seed, "samples": metadata.tested, "tuned": _short(metadata.tuned)}
        | row.fold_scores[metadata.spec.seed, metadata.fold]
        for metadata in (record.metadata for record in row.records)
    ]
    counts = {name.capitalize(): count(name) for name in ("fold", "seed", "samples")}
    scores = {row.task.scores[name].title: percent(name) for name in row.task.headline}
    return grid("Each fold", folds, counts | scores | {"Tuned": text("tuned")})


def _short(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{key}={f'{v:.3g}' if isinstance(v, float) else v}" for key, v in settings.items())


def _provenance(row: Row) -> Grid:
    spec = row.spec
    facts = {
        "samples hash": [spec.data.digest],
        **{f"{modality} content hash": [value] for modality, value in spec.data.content.items()},
        "folds hash": [spec.split.digest],
        "source hash": [spec.source],
    }
    for record in row.records:
        for key, value in record.metadata.environment.items():
            facts.setdefault(key, []).append(value)
    return Grid("Versions and hashes", ["What", "Value"], [[k, ", ".join(dict.fromkeys(v))] for k, v in facts.items()])
