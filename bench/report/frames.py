"""The leaderboard as data: one row per model, and one per fold."""

from collections.abc import Iterable, Sequence

import pandas as pd

from actionbench.bench.results.rows import Row
from actionbench.bench.results.standings import Table

METRICS = (
    "accuracy",
    "precision",
    "recall",
    "f1",
    "balanced_accuracy",
    "top5",
    "roc_auc",
    "calibration_error",
)
NAMES = ("dataset", "protocol", "model", "ablation", "variant")
COLUMNS = (
    *NAMES,
    *("rank", "status", "samples", "groups", "folds", "seeds"),
    *(f"{metric}{end}" for metric in METRICS for end in ("", "_low", "_high")),
    *("accuracy_fold_sd", "accuracy_seed_sd", "effect", "effect_low", "effect_high", "ranked_by", "permutation_p"),
    *("input", "epochs", "pretraining", "trials", "parameters", "flops", "train_seconds", "latency_ms", "hardware"),
    *("imported", "simulated", "leaky", "split_by", "shared_groups", "excluded", "table"),
)
COUNTS = ("rank", "samples", "groups", "epochs", "parameters", "flops")


def leaderboard_frame(tables: Sequence[Table]) -> pd.DataFrame:
    rows = [describe(table, row) for table in tables for row in table.rows]
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COUNTS, "Int64"))


def folds_frame(tables: Sequence[Table]) -> pd.DataFrame:
    rows = [
        _names(row)
        | {"seed": seed, "fold": fold, "samples": result.record.tested}
        | row.fold_scores[seed, fold]
        | {"table": table.id}
        for table in tables
        for row in table.rows
        for (seed, fold), result in sorted(row.found.items())
    ]
    return pd.DataFrame(rows, columns=[*NAMES, "seed", "fold", "samples", *METRICS, "table"])


def conditions_frame(tables: Sequence[Table]) -> pd.DataFrame:
    rows = [
        _names(row)
        | {"kind": "transfer" if one.target else "corruption", "condition": one.name, "level": one.level}
        | score.named("accuracy")
        | {"table": table.id}
        for table in tables
        for row in table.rows
        for one, score in row.conditions
    ]
    return pd.DataFrame(rows)


def describe(table: Table, row: Row) -> dict[str, object]:
    entry = row.entry
    facts = _names(row) | {
        "rank": row.rank,
        "status": row.status,
        "folds": entry.split.folds,
        "seeds": len(row.seeds),
        "trials": entry.config.get("tune", {}).get("trials", 0),
        "imported": entry.imported,
        "simulated": entry.data.simulated,
        "leaky": entry.is_leaky,
        "split_by": "group" if entry.data.has_groups and not entry.split.is_shuffled else "sample",
        "shared_groups": entry.split.shared_groups,
        "excluded": entry.data.excluded,
        "table": table.id,
    }
    if not row.seeds:
        return facts
    for name, estimate in (row.scores | ({"effect": row.effect} if row.effect else {})).items():
        facts |= estimate.named(name)
    facts |= {
        "samples": int(row.outcomes.group_sizes.sum()),
        "groups": len(row.outcomes.group_sizes),
        "ranked_by": row.measure,
        "permutation_p": row.permutation_p,
        "accuracy_fold_sd": row.spread("fold"),
        "accuracy_seed_sd": row.spread("seed"),
    }
    return facts if row.is_chance else facts | _given(row)


def _names(row: Row) -> dict[str, object]:
    entry = row.entry
    return dict(
        zip(
            NAMES,
            (entry.data.name, entry.split.protocol, entry.model, entry.ablation, row.variant),
            strict=True,
        )
    )


def _given(row: Row) -> dict[str, object]:
    """What the model was given, and what it cost per fold."""
    records = [result.record for result in row.results]

    def distinct(texts: Iterable[str]) -> str:
        return " or ".join(dict.fromkeys(texts))

    parameters, flops, latency = row.mean("parameters"), row.mean("flops"), row.mean("latency_seconds")
    return {
        "input": distinct(" + ".join(_shape(shape) for shape in record.inputs) for record in records),
        "epochs": records[0].epochs,
        "pretraining": row.entry.pretraining,
        "parameters": parameters and round(parameters),
        "flops": flops and round(flops),
        "train_seconds": row.mean("train_seconds"),
        "latency_ms": latency and 1000 * latency,
        "hardware": distinct(_hardware(record.environment) for record in records),
    }


def _shape(sizes: list[int]) -> str:
    return f"{sizes[0]} features" if len(sizes) == 1 else "x".join(map(str, sizes))


def _hardware(environment: dict[str, str]) -> str:
    if not environment:
        return ""
    on_cpu = environment["device"] == "cpu"
    device = f"{environment['processor']}, {environment['threads']} threads" if on_cpu else environment["device"]
    return ", ".join(filter(None, [device, environment.get("precision")]))
