"""leaderboard.html: one file, with its styles, script and figures inside."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import jinja2
import numpy as np
import yaml

from actionbench.bench.grids import Grid, count, grid, percent, text
from actionbench.bench.report import content, verdicts
from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table
from actionbench.bench.tasks.outcomes import Outcomes, ratio

MISTAKES, SHADES = 8, 5
MATRIX_UP_TO_CLASSES = 200
MOST_DETAILED = 30  # The best rows of a table get a section and learning curves.

# Gives a table's samples their pictures, as data URLs by id.
Thumbnails = Callable[[Table, Sequence[str]], Mapping[str, str]]


@dataclass(frozen=True)
class Image:
    caption: str
    file: str
    svg: bytes

    @property
    def url(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


def page(
    tables: Sequence[Table], images: Mapping[Table | Row, Sequence[Image]], thumbnails: Thumbnails | None = None
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("actionbench.bench.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    details = {row: _details(row) for table in tables for row in table.ranked[:MOST_DETAILED] if not row.is_chance}
    pictures = {}
    for table in tables:
        ids = {mistake.sample_id for row in table.rows if row in details for mistake in details[row]["mistakes"]}
        pictures[table] = thumbnails(table, sorted(ids)) if thumbnails else {}
    template = environment.get_template("leaderboard.html.jinja")
    return template.render(
        tables=tables,
        content=content,
        verdicts=verdicts,
        images=images,
        details=details,
        pictures=pictures,
    )


def _details(row: Row) -> dict:
    spec = row.spec
    settings = spec.config | ({"ablation": spec.changes} if spec.changes else {})
    return {
        "grids": [*row.outcomes.breakdown(), _per_fold(row)],
        "matrix": _matrix(row.outcomes),
        "mistakes": row.outcomes.mistakes(MISTAKES),
        "commands": list(dict.fromkeys(record.spec.command for record in row.records)),
        "config": yaml.safe_dump(settings, sort_keys=False, allow_unicode=True) if settings else "",
        "provenance": _provenance(row),
    }


def _matrix(outcomes: Outcomes) -> list[tuple[str, list[list[int]]]]:
    """Each class, with the count and the shade of each of its cells."""
    if len(outcomes.classes) > MATRIX_UP_TO_CLASSES or (confusion := outcomes.confusion()) is None:
        return []
    shades = np.ceil(SHADES * ratio(confusion, confusion.sum(axis=1, keepdims=True))).astype(int)
    return list(zip(outcomes.classes, np.stack([confusion, shades], axis=-1).tolist(), strict=True))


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
