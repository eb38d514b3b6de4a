"""leaderboard.html: one file, with its styles, script and figures inside."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import jinja2
import numpy as np
import pandas as pd
import yaml

from actionbench.bench.report import content
from actionbench.bench.report.grids import Grid
from actionbench.bench.results.metrics import Outcomes, ratio
from actionbench.bench.results.rows import Row
from actionbench.bench.results.standings import Table

MISTAKES, CONFUSIONS = 8, 10
MATRIX_UP_TO_CLASSES = 200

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
    details = {row: _details(row) for table in tables for row in table.ranked if not row.is_chance}
    pictures = {}
    for table in tables:
        ids = {mistake.sample_id for row in table.rows if row in details for mistake in details[row]["mistakes"]}
        pictures[table] = thumbnails(table, sorted(ids)) if thumbnails else {}
    template = environment.get_template("leaderboard.html.jinja")
    return template.render(tables=tables, content=content, images=images, details=details, pictures=pictures)


def _details(row: Row) -> dict:
    classes, confusion = row.entry.data.classes, row.outcomes.confusion()
    shades = ratio(confusion, confusion.sum(axis=1, keepdims=True))
    matrix = [
        list(zip(*cells, strict=True))
        for cells in zip(confusion.tolist(), np.ceil(5 * shades).astype(int).tolist(), strict=True)
    ]
    entry = row.entry
    settings = entry.config | ({"ablation": entry.changes} if entry.changes else {})
    return {
        "grids": [_per_class(classes, confusion), _confusions(classes, confusion), _per_fold(row)],
        "matrix": list(zip(classes, matrix, strict=True)) if len(classes) <= MATRIX_UP_TO_CLASSES else [],
        "mistakes": _mistakes(row.outcomes),
        "commands": list(dict.fromkeys(result.record.entry.command for result in row.results)),
        "config": yaml.safe_dump(settings, sort_keys=False, allow_unicode=True) if settings else "",
        "provenance": _provenance(row),
    }


def _per_class(classes: Sequence[str], confusion: np.ndarray) -> Grid:
    hits, support, guessed = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    scores = 100 * np.stack([ratio(hits, guessed), ratio(hits, support), ratio(2 * hits, support + guessed)], axis=1)
    rows = [[name, f"{n:,}", *(f"{s:.1f}" for s in own)] for name, n, own in zip(classes, support, scores, strict=True)]
    return Grid("Each class", ["Class", "Predictions", "Precision", "Recall", "F1"], rows)


def _confusions(classes: Sequence[str], confusion: np.ndarray) -> Grid:
    errors = confusion - np.diag(confusion.diagonal())
    worst = zip(
        *np.unravel_index(np.argsort(-errors, axis=None, kind="stable")[:CONFUSIONS], errors.shape), strict=True
    )
    rows = [
        [classes[truth], classes[guess], f"{errors[truth, guess]:,}"] for truth, guess in worst if errors[truth, guess]
    ]
    return Grid("Commonest confusions", ["Label", "Predicted", "Times"], rows)


def _per_fold(row: Row) -> Grid:
    rows = [
        [
            *map(str, (result.record.fold, result.record.entry.seed, result.record.tested)),
            *(f"{100 * scores[name]:.1f}" for name in ("accuracy", "precision", "recall", "f1")),
            *(
                [
                    ", ".join(
                        f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in result.record.tuned.items()
                    )
                ]
                if tuned
                else []
            ),
        ]
        for tuned in ["tune" in row.entry.config]
        for result in row.results
        for scores in [row.fold_scores[result.record.entry.seed, result.record.fold]]
    ]
    header = ["Fold", "Seed", "Samples", "Accuracy", "Precision", "Recall", "F1", "Tuned"]
    return Grid("Each fold", header[: len(rows[0])], rows)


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
