"""Samples on which models agree, out of fold, against the label."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from actionbench.bench.tasks.clip.predictions import probabilities_in
from actionbench.bench.tasks.outcomes import Outcomes
from actionbench.bench.tasks.task import LABEL_ERRORS


def label_errors(models: Sequence[Outcomes]) -> pd.DataFrame:
    """The score is how much more probable the suggested label is than the given one, on average over the models."""
    # Beating chance is not enough to doubt a label: a model must also be right more often than not.
    if not (judges := [model for model in models if model.score("accuracy") > 0.5]):
        return pd.DataFrame(columns=LABEL_ERRORS)
    classes = np.array(judges[0].classes, dtype=object)
    samples = judges[0].table.drop_duplicates("sample_id")
    given, each = pd.Index(classes).get_indexer(samples["label"]), np.arange(len(samples))
    mean, choices = np.zeros((len(samples), len(classes))), []
    for judge in judges:
        probabilities = pd.DataFrame(probabilities_in(judge.table, judge.classes))
        by_sample = probabilities.groupby(judge.table["sample_id"].to_numpy()).mean().reindex(samples["sample_id"])
        mean += by_sample.to_numpy() / len(judges)
        choices.append(by_sample.to_numpy().argmax(axis=1))
    suggested = mean.argmax(axis=1)
    score = mean[each, suggested] - mean[each, given]
    is_agreed = (np.array(choices) == suggested).mean(axis=0) > 0.5
    # A class that is never recognised, say because all of it lies in one fold, shows nothing about its labels.
    is_learnt = np.isin(given, given[suggested == given])
    found = samples[["sample_id", "label"]].assign(suggested_label=classes[suggested], score=score)
    found = found[(score > 0) & is_agreed & is_learnt]
    return found.sort_values(["score", "sample_id"], ascending=[False, True], ignore_index=True)
