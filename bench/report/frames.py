"""The leaderboard as data: one row per model, and one per fold."""

from collections.abc import Iterable, Sequence

import pandas as pd

from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table

NAMES = ("dataset", "protocol", "model", "ablation", "variant")
COUNTS = ("rank", "per_class", "samples", "groups", "epochs", "parameters", "flops")


def leaderboard_frame(tables: Sequence[Table]) -> pd.DataFrame:
    primaries = dict.fromkeys(table.task.primary for table in tables)
    columns = (
        *NAMES,
        *("rank", "status", "samples", "groups", "folds", "seeds"),
        *(f"{name}{end}" for name in _score_names(tables) for end in ("", "_low", "_high")),
        *(f"{name}_{over}_sd" for name in primaries for over in ("fold", "seed")),
        *("effect", "effect_low", "effect_high", "ranked_by", "permutation_p", "beats_chance"),
        *("input", "epochs", "pretraining", "trials", "parameters", "flops", "train_seconds", "latency_ms", "hardware"),
        *("imported", "simulated", "leaky", "split_by", "shared_groups", "excluded", "table", "task", "on_frontier"),
        "per_class",
    )
    rows = [describe(table, row) for table in tables for row in table.rows]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(COUNTS, "Int64"))


def folds_frame(tables: Sequence[Table]) -> pd.DataFrame:
    rows = [
        row_names(row)
        | {"seed": seed, "fold": fold, "samples": record.metadata.tested}
        | row.fold_scores[seed, fold]
        | {"table": table.id}
        for table in tables
        for row in table.rows
        for (seed, fold), record in sorted(row.found.items())
    ]
    return pd.DataFrame(rows, columns=[*NAMES, "seed", "fold", "samples", *_score_names(tables), "table"])


def conditions_frame(tables: Sequence[Table]) -> pd.DataFrame:
    rows = [
        row_names(row)
        | {"kind": "transfer" if one.target else "corruption", "condition": one.name, "level": one.level}
        | score.named(table.task.primary)
        | {"table": table.id}
        for table in tables
        for row in table.rows
        for one, score in row.conditions
    ]
    return pd.DataFrame(rows)


def describe(table: Table, row: Row) -> dict[str, object]:
    spec = row.spec
    facts = row_names(row) | {
        "rank": row.rank,
        "beats_chance": row.beats_chance,
        "status": row.status,
        "folds": spec.split.folds,
        "seeds": len(row.seeds),
        "trials": spec.config.get("tune", {}).get("trials", 0),
        "per_class": spec.per_class,
        "imported": spec.imported,
        "simulated": spec.data.simulated,
        "leaky": spec.is_leaky,
        "split_by": "group" if spec.data.has_groups and not spec.split.is_shuffled else "sample",
        "shared_groups": spec.split.shared_groups,
        "excluded": spec.data.excluded,
        "table": table.id,
        "task": spec.task,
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
        f"{row.task.primary}_fold_sd": row.spread("fold"),
        f"{row.task.primary}_seed_sd": row.spread("seed"),
    }
    return facts if row.is_chance else facts | _given(row) | {"on_frontier": row in table.frontier}


def _score_names(tables: Sequence[Table]) -> list[str]:
    return list(dict.fromkeys(name for table in tables for name in table.task.scores))


def row_names(row: Row) -> dict[str, object]:
    spec = row.spec
    return dict(
        zip(
            NAMES,
            (spec.data.name, spec.split.protocol, row.model, spec.ablation, "" if row.title else row.variant),
            strict=True,
        )
    )


def _given(row: Row) -> dict[str, object]:
    """What the model was given, and what it cost per fold."""
    fits = [record.metadata for record in row.records]

    def distinct(texts: Iterable[str]) -> str:
        return " or ".join(dict.fromkeys(texts))

    parameters, flops, latency = row.mean("parameters"), row.mean("flops"), row.mean("latency_seconds")
    return {
        "input": distinct(" + ".join(_shape(shape) for shape in fit.inputs) for fit in fits),
        "epochs": fits[0].epochs,
        "pretraining": row.spec.pretraining,
        "parameters": parameters and round(parameters),
        "flops": flops and round(flops),
        "train_seconds": row.mean("train_seconds"),
        "latency_ms": latency and 1000 * latency,
        "hardware": distinct(_hardware(fit.environment) for fit in fits),
    }


def _shape(sizes: list[int]) -> str:
    return f"{sizes[0]} features" if len(sizes) == 1 else "x".join(map(str, sizes))


def _hardware(environment: dict[str, str]) -> str:
    if not environment:
        return ""
    on_cpu = environment["device"] == "cpu"
    device = f"{environment['processor']}, {environment['threads']} threads" if on_cpu else environment["device"]
    return ", ".join(filter(None, [device, environment.get("precision")]))
