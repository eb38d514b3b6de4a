"""Samples on which models agree, out of fold, against the label."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from actionbench.bench.tasks.clip.predictions import probabilities_in
from actionbench.bench.tasks.outcomes import Outcomes
from actionbench.bench.tasks.task import LABEL_ERRORS

PSEUDOCOUNT = 0.1  # For each pair of classes, so that a confusion which never occurred is not impossible.


def label_errors(models: Sequence[Outcomes]) -> pd.DataFrame:
    """The score is high where neither the models' usual confusions nor a hard group explain the disagreement."""
    # Beating chance is not enough to doubt a label: a model must also be right more often than not.
    if not (judges := [model for model in models if model.score("accuracy") > 0.5]):
        return pd.DataFrame(columns=LABEL_ERRORS)
    classes = np.array(judges[0].classes, dtype=object)
    samples = judges[0].table.drop_duplicates("sample_id")
    given = pd.Index(classes).get_indexer(samples["label"])
    mean, choices = np.zeros((len(samples), len(classes))), []
    for judge in judges:
        probabilities = pd.DataFrame(probabilities_in(judge.table, judge.classes))
        by_sample = probabilities.groupby(judge.table["sample_id"].to_numpy()).mean().reindex(samples["sample_id"])
        mean += by_sample.to_numpy() / len(judges)
        choices.append(by_sample.to_numpy().argmax(axis=1))
    suggested = mean.argmax(axis=1)
    is_agreed = (np.array(choices) == suggested).mean(axis=0) > 0.5
    # A class that is never recognised, say because all of it lies in one fold, shows nothing about its labels.
    is_learnt = np.isin(given, given[suggested == given])
    found = samples[["sample_id", "group", "label"]].assign(suggested_label=classes[suggested])
    found["score"] = (1 - _plausibility(mean, given)) * (1 - _share_judged_alike(found))
    is_doubted = mean.max(axis=1) > mean[np.arange(len(given)), given]
    found = found.loc[is_doubted & is_agreed & is_learnt, list(LABEL_ERRORS)]
    return found.sort_values(["score", "sample_id"], ascending=[False, True], ignore_index=True)


def _plausibility(probabilities: np.ndarray, given: np.ndarray) -> np.ndarray:
    """How often the other samples that the models see in this way bear each sample's label."""
    count = probabilities.shape[1]
    confusion = np.full((count, count), PSEUDOCOUNT)
    np.add.at(confusion, given, probabilities)
    shares = (confusion[given] - probabilities) / (confusion.sum(axis=0) - probabilities)
    return np.asarray((probabilities * shares).sum(axis=1))


def _share_judged_alike(samples: pd.DataFrame) -> pd.Series:
    """Among a group's samples of one label. Where the others get the same suggestion, the models are at fault."""
    alike = samples.groupby(["group", "label", "suggested_label"])["sample_id"].transform("size")
    return (alike - 1) / samples.groupby(["group", "label"])["sample_id"].transform("size")
