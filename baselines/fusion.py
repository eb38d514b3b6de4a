"""Late fusion: a weighted geometric mean of several models' probabilities."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

VERSION = 1  # Raise it when fused probabilities would change.
# No model can veto a class.
FLOOR = 1e-4
# How far a weight is expected to lie from an equal share. It keeps a few dozen samples from dropping a model by luck.
PRIOR_SPREAD = 0.25


def fused(probabilities: Sequence[np.ndarray], weights: Sequence[float]) -> np.ndarray:
    return np.exp(_log_fused(probabilities, np.asarray(weights)))


def fit_weights(probabilities: Sequence[np.ndarray], targets: np.ndarray) -> list[float]:
    """The weights under which the targets are likeliest. Without samples they are equal."""
    equal = np.full(len(probabilities), 1 / len(probabilities))

    def loss(weights: np.ndarray) -> float:
        likelihood = _log_fused(probabilities, weights)[np.arange(len(targets)), targets].sum()
        return np.square((weights - equal) / PRIOR_SPREAD).sum() / 2 - likelihood

    return minimize(loss, equal, bounds=[(0.001, None)] * len(equal)).x.round(4).tolist()


def _log_fused(probabilities: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    return log_softmax(np.tensordot(weights, np.log(np.maximum(probabilities, FLOOR)), axes=1), axis=1)
