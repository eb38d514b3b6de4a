"""Any scikit-learn estimator as a recognizer."""

import io
import pickle
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from actionbench.baselines.calibration import class_scores, fit_temperature
from actionbench.baselines.older_estimators import add_newer_settings, with_current_trees
from actionbench.baselines.recognizer import Data, Epoch, Inputs, OnEpoch, Recognizer

FILE = "estimator.skops"


class ClassicalRecognizer(Recognizer):
    """The estimator gets each sample's views, flattened and joined.

    Where it has scores but no probabilities, they pass through a softmax whose temperature is fitted on the
    validation data. That leaves the predicted class as it was.
    """

    def __init__(self, pipeline: Pipeline, num_classes: int, seed: int) -> None:
        unseeded = [k for k, value in pipeline.get_params().items() if k.endswith("random_state") and value is None]
        self.pipeline = pipeline.set_params(**dict.fromkeys(unseeded, seed))
        self.num_classes = num_classes
        self.temperature = 1.0

    def check(self) -> None:
        """Raise now what scikit-learn would raise when fitting."""
        for _, step in self.pipeline.steps:
            if not hasattr(step, "fit"):
                raise TypeError(f"{type(step).__name__} has no fit method.")
            _check_parameters(step)

    def fit(self, data: Data, scratch: Path, on_epoch: OnEpoch) -> list[Epoch]:
        batches, places = zip(*data.examples("train"), strict=True)
        self.pipeline.fit(_features(batches), data.targets("train")[np.concatenate(places)])
        truth = data.targets("val")[:, None] == self.pipeline.classes_
        if len(truth) and not hasattr(self.pipeline, "predict_proba") and hasattr(self.pipeline, "decision_function"):
            self.temperature = fit_temperature(class_scores(self.pipeline, _features(data.inputs("val"))), truth)
        return []

    def predict_proba(self, batches: Iterable[Inputs]) -> np.ndarray:
        features = _features(batches)
        if hasattr(self.pipeline, "predict_proba"):
            seen = self.pipeline.predict_proba(features)
        elif hasattr(self.pipeline, "decision_function"):
            seen = softmax(class_scores(self.pipeline, features) / self.temperature, axis=1)
        else:
            seen = self.pipeline.predict(features)[:, None] == self.pipeline.classes_
        probabilities = np.zeros((len(features), self.num_classes))
        probabilities[:, self.pipeline.classes_] = seen
        return probabilities

    def refit(self, data: Data, scratch: Path, validated: Self) -> None:
        super().refit(data, scratch, validated)
        self.temperature = validated.temperature

    def save(self, folder: Path) -> None:
        import skops.io  # Slow to import.

        skops.io.dump({"pipeline": self.pipeline, "temperature": self.temperature}, folder / FILE)

    def stored_types(self, folder: Path) -> list[str]:
        import skops.io

        return skops.io.get_untrusted_types(file=folder / FILE)

    def load(self, folder: Path) -> None:
        import skops.io

        saved = skops.io.loads(with_current_trees(folder / FILE), trusted=self.stored_types(folder))
        _Inspector(io.BytesIO()).dump(saved)
        self.pipeline, self.temperature = saved["pipeline"], saved["temperature"]


class _Inspector(pickle.Pickler):
    """Visits every object, to bring estimators up to date and to check trees, which follow their indices unchecked."""

    def persistent_id(self, part: Any) -> None:
        if isinstance(part, BaseEstimator):
            add_newer_settings(part)
        if hasattr(type(part), "children_left") and not isinstance(part, type):
            splits = np.flatnonzero(part.children_left != -1)
            children, features = np.stack([part.children_left, part.children_right])[:, splits], part.feature[splits]
            leads_down = ((splits < children) & (children < part.node_count)).all()
            if not (part.node_count and leads_down and ((features >= 0) & (features < part.n_features)).all()):
                raise ValueError("a decision tree in it points outside itself")


def _check_parameters(step: Any) -> None:
    """scikit-learn checks them as a fit begins, and raises the only error that is both of these kinds."""
    if hasattr(step, "check_parameters"):
        step.check_parameters()
    elif step.fit.__module__.startswith("sklearn."):
        try:
            with warnings.catch_warnings(action="ignore"):
                clone(step).fit(None, None)
        except Exception as error:
            if isinstance(error, ValueError) and isinstance(error, TypeError):
                raise


def _features(batches: Iterable[Inputs]) -> np.ndarray:
    return np.vstack([np.hstack([view.reshape(len(view), -1).numpy() for view in batch]) for batch in batches])
