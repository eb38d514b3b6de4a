"""Labels for the upper and lower limbs, and the table that combines them into one action."""

from dataclasses import replace
from pathlib import Path

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.tables import Row, Table, read_table

LIMBS = ("upper", "lower")
COMBINATIONS = "combinations.csv"


def with_combined_labels(manifest: Path, table: Table) -> list[Row]:
    """The rows of a manifest that labels limbs, each with its own label or the one that its limbs' combine into."""
    file = manifest.with_name(COMBINATIONS)
    combined = _combinations(file) if file.exists() else None
    if "label" not in table.columns and combined is None:
        hint = f", and there is no {COMBINATIONS} beside it"
        raise InputError(f"{manifest}: no header line names the columns path, label{hint}.")
    rows = []
    for row in table.rows:
        if blank := [limb for limb in LIMBS if not row[limb]]:
            raise row.error(f"the {blank[0]} label is missing. With one limb's labels, each row needs both.")
        label = row["label"] if combined is None else combined.get((row["upper"], row["lower"]))
        if label is None:
            raise row.error(f"{file.name} does not combine {row['upper']!r} and {row['lower']!r}.")
        if not label:
            raise row.error("the label is missing.")
        if row["label"] not in ("", label):
            raise row.error(f"the label is {row['label']!r}, but {file.name} makes it {label!r}.")
        rows.append(replace(row, cells=row.cells | {"label": label}))
    return rows


def _combinations(file: Path) -> dict[tuple[str, str], str]:
    labels: dict[tuple[str, str], str] = {}
    for row in read_table(file, [*LIMBS, "label"], []).rows:
        if labels.setdefault((row["upper"], row["lower"]), row["label"]) != row["label"]:
            raise row.error(f"{row['upper']!r} and {row['lower']!r} are combined twice.")
    return labels
