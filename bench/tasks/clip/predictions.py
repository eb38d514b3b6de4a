"""The predictions file: `sample_id, group, fold, label, predicted`, then `p_<class>`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from actionbench.datamodules.catalog import Sample

TEXT_COLUMNS = ("sample_id", "group", "label", "predicted")


def tabulate(samples: Sequence[Sample], fold: int, classes: Sequence[str], probabilities: np.ndarray) -> pd.DataFrame:
    about = {
        "sample_id": [sample.id for sample in samples],
        "group": [sample.group for sample in samples],
        "fold": fold,
        "label": [sample.label for sample in samples],
    }
    return with_probabilities(pd.DataFrame(about), classes, probabilities)


def with_probabilities(samples: pd.DataFrame, classes: Sequence[str], probabilities: np.ndarray) -> pd.DataFrame:
    if probabilities.shape != (len(samples), len(classes)) or not np.isfinite(probabilities).all():
        raise ValueError(f"The model gave no finite probabilities for each of {len(samples)} samples.")
    stored = probabilities.round(8)
    about = samples[["sample_id", "group", "fold", "label"]].assign(predicted=[classes[i] for i in stored.argmax(1)])
    return pd.concat([about, pd.DataFrame(stored, columns=probability_columns(classes))], axis=1)


def probabilities_in(predictions: pd.DataFrame, classes: Sequence[str]) -> np.ndarray:
    """Imported predictions may name only a class, which then has it all."""
    if set(columns := probability_columns(classes)) <= set(predictions):
        return predictions[columns].to_numpy(float)
    return (predictions["predicted"].to_numpy()[:, None] == np.array(classes, object)).astype(float)


def widen(probabilities: np.ndarray, known: Sequence[str], classes: Sequence[str]) -> np.ndarray:
    """Give the classes that a model never saw a probability of zero."""
    wide = np.zeros((len(probabilities), len(classes)))
    wide[:, pd.Index(classes).get_indexer(known)] = probabilities
    return wide


def probability_columns(classes: Sequence[str]) -> list[str]:
    return [f"p_{name}" for name in classes]


def read_predictions(file: Path, samples: int | None = None) -> pd.DataFrame:
    table = pd.read_csv(file, dtype=dict.fromkeys(TEXT_COLUMNS, object), na_filter=False)
    with file.open("rb") as stream:
        stream.seek(-1, 2)
        if samples not in (len(table), None) or stream.read() != b"\n" or not set(TEXT_COLUMNS) <= set(table):
            raise ValueError(f"{file.name} does not hold all of its predictions")
    return table
