"""leaderboard.html: one file, with its styles, script and figures inside."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import jinja2
import numpy as np
import pandas as pd
import yaml

from actionbench.bench.report import content, joints, verdicts
from actionbench.bench.report.grids import Grid, count, grid, percent, text
from actionbench.bench.results.metrics import Outcomes, ratio
from actionbench.bench.results.rows import Row
from actionbench.bench.results.standings import Table

MISTAKES, CONFUSIONS, SHADES = 8, 10, 5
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
        joints=joints,
        verdicts=verdicts,
        images=images,
        details=details,
        pictures=pictures,
    )


def _details(row: Row) -> dict:
    classes, confusion = row.entry.data.classes, row.outcomes.confusion()
    shades = np.ceil(SHADES * ratio(confusion, confusion.sum(axis=1, keepdims=True))).astype(int)
    matrix = np.stack([confusion, shades], axis=-1)
    entry = row.entry
    settings = entry.config | ({"ablation": entry.changes} if entry.changes else {})
    return {
        "grids": [_per_class(classes, confusion), _confusions(classes, confusion), _per_fold(row)],
        "matrix": list(zip(classes, matrix.tolist(), strict=True)) if len(classes) <= MATRIX_UP_TO_CLASSES else [],
        "mistakes": _mistakes(row.outcomes),
        "commands": list(dict.fromkeys(result.record.entry.command for result in row.results)),
        "config": yaml.safe_dump(settings, sort_keys=False, allow_unicode=True) if settings else "",
        "provenance": _provenance(row),
    }


def _per_class(classes: Sequence[str], confusion: np.ndarray) -> Grid:
    hits, support, guessed = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    scores = 100 * np.stack([ratio(hits, guessed), ratio(hits, support), ratio(2 * hits, support + guessed)], axis=1)
    rows = [[name, f"{n:,}", *(f"{s:.1f}" for s in own)] for name, n, own in zip(classes, support, scores, strict=True)]
    return Grid("Each class", ["Class", "Tested", "Precision", "Recall", "F1"], rows)


def _confusions(classes: Sequence[str], confusion: np.ndarray) -> Grid:
    errors = confusion - np.diag(confusion.diagonal())
    worst = (divmod(cell, len(classes)) for cell in np.argsort(-errors, axis=None, kind="stable")[:CONFUSIONS])
    rows = [[classes[i], classes[j], f"{errors[i, j]:,}"] for i, j in worst if errors[i, j]]
    return Grid("Commonest confusions", ["Label", "Predicted", "Times"], rows)


def _per_fold(row: Row) -> Grid:
    folds = [
        {"fold": record.fold, "seed": record.entry.seed, "samples": record.tested, "tuned": _short(record.tuned)}
        | row.fold_scores[record.entry.seed, record.fold]
        for record in (result.record for result in row.results)
    ]
    counts = {name.capitalize(): count(name) for name in ("fold", "seed", "samples")}
    scores = {name.capitalize(): percent(name) for name in ("accuracy", "precision", "recall", "f1")}
    return grid("Each fold", folds, counts | scores | {"Tuned": text("tuned")})


def _short(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{key}={f'{v:.3g}' if isinstance(v, float) else v}" for key, v in settings.items())


def _mistakes(outcomes: Outcomes) -> list:
    if outcomes.probabilities is None:
        return []
    table: pd.DataFrame = outcomes.table[["sample_id", "label", "predicted"]]
    wrong = table.assign(confidence=outcomes.probabilities.max(axis=1))[~outcomes.correct]
    surest = wrong.sort_values("confidence", ascending=False, kind="stable").drop_duplicates("sample_id")
    return list(surest.head(MISTAKES).itertuples())


def _provenance(row: Row) -> Grid:
    entry = row.entry
    facts = {
        "samples hash": [entry.data.digest],
        **{f"{modality} content hash": [value] for modality, value in entry.data.content.items()},
        "folds hash": [entry.split.digest],
        "source hash": [entry.source],
    }
    for result in row.results:
        for key, value in result.record.environment.items():
            facts.setdefault(key, []).append(value)
    return Grid("Versions and hashes", ["What", "Value"], [[k, ", ".join(dict.fromkeys(v))] for k, v in facts.items()])
