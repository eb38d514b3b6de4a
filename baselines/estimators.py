"""Pipeline steps and classifiers that scikit-learn lacks."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from actionbench.baselines.calibration import class_scores, fit_platt


class BalanceViews(TransformerMixin, BaseEstimator):
    """Standardise, then give each view its share of a total variance of 1, however many features it has.

    Args:
        view_widths: How many features each view has, in order.
        shares: Each view's relative weight. By default, they are equal.
    """

    def __init__(self, view_widths: Sequence[int], shares: Sequence[float] | None = None) -> None:
        self.view_widths, self.shares = view_widths, shares

    def fit(self, features: np.ndarray, targets: object = None) -> Self:
        shares = np.array(self.shares or [1] * len(self.view_widths), np.float32)
        if len(shares) != len(self.view_widths):
            raise ValueError(f"shares needs a number for each of the {len(self.view_widths)} views.")
        self.scaler_ = StandardScaler().fit(features)
        self.gains_ = np.sqrt(shares / shares.sum() / np.array(self.view_widths, np.float32)).repeat(self.view_widths)
        return self

    def transform(self, features: np.ndarray) -> np.ndarray:
        return self.scaler_.transform(features) * self.gains_


class LeastSquaresSvm(ClassifierMixin, BaseEstimator):
    """One class against the rest, with an RBF kernel (Suykens and Vandewalle 1999). It expects a variance of 1 in all.

    Args:
        C: The inverse of the ridge penalty.
        gamma: The kernel is exp(-gamma * squared distance).
        landmarks: Past this many samples the kernel is approximated from that many, so that time grows in line with the
            samples.
        random_state: Seeds the choice of landmarks.
    """

    def __init__(
        self, C: float = 3.0, gamma: float = 0.5, landmarks: int = 2000, random_state: int | None = None
    ) -> None:
        self.C, self.gamma, self.landmarks, self.random_state = C, gamma, landmarks, random_state

    def check_parameters(self) -> None:
        for name, kind in (("C", Real), ("gamma", Real), ("landmarks", Integral)):
            if not (isinstance(value := getattr(self, name), kind) and float(value) > 0):
                raise ValueError(f"The {name!r} parameter must be a {'whole ' * (kind is Integral)}number above 0.")

    def fit(self, features: np.ndarray, targets: np.ndarray) -> Self:
        count = min(self.landmarks, len(features))
        self.kernel_ = Nystroem(gamma=self.gamma, n_components=count, random_state=self.random_state)
        self.ridge_ = RidgeClassifier(1 / self.C).fit(self.kernel_.fit_transform(features.astype(float)), targets)
        self.classes_ = self.ridge_.classes_
        return self

    def decision_function(self, features: np.ndarray) -> np.ndarray:
        return self.ridge_.decision_function(self.kernel_.transform(features.astype(float)))

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.ridge_.predict(self.kernel_.transform(features.astype(float)))


class Calibrated(ClassifierMixin, BaseEstimator):
    """A classifier's scores as probabilities, by Platt's method with a slope that is always positive.

    On few or noisy samples a free slope can come out negative, which would reverse the scores.

    Args:
        estimator: Any classifier with scores or probabilities.
        cv: The folds inside the training data whose held-out scores set the slope and the offsets.
    """

    def __init__(self, estimator: Any, cv: int = 3) -> None:
        self.estimator, self.cv = estimator, cv

    def fit(self, features: np.ndarray, targets: np.ndarray) -> Self:
        self.classes_, index, counts = np.unique(targets, return_inverse=True, return_counts=True)
        self.estimator_ = self._fitted(features, index)
        self.slope_, self.offsets_ = 1.0, np.zeros(len(counts))
        if (folds := min(self.cv, int(counts.min()))) > 1:
            scores = np.zeros((len(index), len(counts)))
            for training, held_out in StratifiedKFold(folds).split(features, index):
                fitted = self._fitted(features[training], index[training])
                scores[held_out] = class_scores(fitted, features[held_out])
            self.slope_, self.offsets_ = fit_platt(scores, np.eye(len(counts))[index])
        return self

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return softmax(self.slope_ * class_scores(self.estimator_, features) + self.offsets_, axis=1)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(features).argmax(axis=1)]

    def _fitted(self, features: np.ndarray, index: np.ndarray) -> Any:
        estimator = clone(self.estimator)
        if (getattr(estimator, "n_neighbors", None) or 0) > len(index):  # Then all samples are the nearest.
            estimator.set_params(n_neighbors=len(index))
        return estimator.fit(features, index)
