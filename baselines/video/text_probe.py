"""A linear probe that starts from the class names, so that a few labels add to what the names tell."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import softmax
from sklearn.linear_model import Ridge

from actionbench.baselines.calibration import fit_temperature
from actionbench.baselines.estimators import BalanceViews
from actionbench.baselines.recognizer import Data, Inputs, OnEpoch
from actionbench.baselines.video.frozen import FrozenEncoder
from actionbench.baselines.video.zero_shot import TEMPLATES, ZeroShot

FILE = "probe.safetensors"
TEMPERATURE = 0.1  # Where there is no validation data. Scores lie between about 0 and 1.


class TextProbe(ZeroShot):
    """Scores are a share of the zero-shot probabilities, plus a ridge regression on what those get wrong.

    The share is fitted by generalised least squares, from a start of 1. Names that tell nothing get none.

    Args:
        classes: As in ZeroShot.
        text_encoders: As in ZeroShot.
        view_widths: How many features each view has.
        shares: Each view's relative weight in the regression.
        alpha: The ridge penalty.
        descriptions: As in ZeroShot.
        templates: As in ZeroShot.
    """

    uses_labels = True

    def __init__(
        self,
        classes: Sequence[str],
        text_encoders: Sequence[FrozenEncoder | None],
        view_widths: Sequence[int],
        shares: Sequence[float] | None = None,
        alpha: float = 0.7,
        descriptions: Mapping[str, Sequence[str]] | None = None,
        templates: Sequence[str] = TEMPLATES,
    ) -> None:
        super().__init__(classes, text_encoders, descriptions, templates)
        if not alpha > 0:
            raise ValueError(f"alpha is a number above 0, not {alpha!r}")
        self.balance, self.alpha = BalanceViews(view_widths, shares), alpha
        self.fitted: dict[str, np.ndarray] = {}

    def fit(self, data: Data, scratch: Path, on_epoch: OnEpoch) -> None:
        self.embed_classes()
        batches, places = zip(*data.examples("train"), strict=True)
        views, one_hot = _joined(batches), np.eye(len(self.classes))
        truth, prior = one_hot[data.targets("train")[np.concatenate(places)]], self.probabilities(views)
        features, both = self.balance.fit_transform(np.hstack(views)).astype(float), np.hstack([truth, prior])
        ridge = Ridge(self.alpha).fit(features, both)

        truth_left, prior_left = np.hsplit(both - ridge.predict(features), 2)
        share = max(0.0, (np.vdot(prior, truth_left) + 1) / (np.vdot(prior, prior_left) + 1))
        difference = np.vstack([one_hot, -share * one_hot])
        weights = (self.balance.gains_ / self.balance.scaler_.scale_)[:, None] * ridge.coef_.T @ difference
        bias = ridge.intercept_ @ difference - self.balance.scaler_.mean_ @ weights
        self.fitted = {"weights": weights, "bias": bias, "share": np.array(share), "temperature": np.array(TEMPERATURE)}
        if len(targets := data.targets("val")):
            self.fitted["temperature"] = np.array(fit_temperature(self._scores(data.inputs("val")), one_hot[targets]))

    def refit(self, data: Data, scratch: Path, validated: Self) -> None:
        super().refit(data, scratch, validated)
        self.fitted["temperature"] = validated.fitted["temperature"]

    def predict_proba(self, batches: Iterable[Inputs]) -> np.ndarray:
        return softmax(self._scores(batches) / self.fitted["temperature"], axis=1)

    def save(self, folder: Path) -> None:
        super().save(folder)
        save_file({name: np.array(value, order="C") for name, value in self.fitted.items()}, folder / FILE)

    def load(self, folder: Path) -> None:
        super().load(folder)
        self.fitted = load_file(folder / FILE)

    def _scores(self, batches: Iterable[Inputs]) -> np.ndarray:
        views, fitted = _joined(batches), self.fitted
        return np.hstack(views) @ fitted["weights"] + fitted["bias"] + fitted["share"] * self.probabilities(views)


def _joined(batches: Iterable[Inputs]) -> list[np.ndarray]:
    """Each view's flattened features, over all the batches."""
    return [np.vstack([part.flatten(1).numpy() for part in view]) for view in zip(*batches, strict=True)]
