"""Scale scores so that their softmax is as sure as held-out data bears out. Their order stays."""

from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax
from torch import nn

LEAST_PROBABILITY = 0.01


def class_scores(estimator: Any, features: np.ndarray) -> np.ndarray:
    """One column per class, on the scale of log odds."""
    if not hasattr(estimator, "decision_function"):
        return np.log(estimator.predict_proba(features) + LEAST_PROBABILITY)
    scores = estimator.decision_function(features)
    return np.stack([np.zeros_like(scores), scores], axis=1) if scores.ndim == 1 else scores


def fit_temperature(scores: np.ndarray, truth: np.ndarray) -> float:
    found = minimize_scalar(lambda x: _log_loss(scores / np.exp(x), truth), bounds=(-4, 4), method="bounded")
    return float(np.exp(found.x))


def fit_platt(scores: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """A slope, and an offset for each class. The slope's logarithm has a standard normal prior."""

    def loss(values: np.ndarray) -> float:
        return _log_loss(np.exp(values[0]) * scores + values[1:], truth) + values[0] ** 2 / 2

    values = minimize(loss, np.zeros(1 + truth.shape[1]), bounds=[(-4, 4)] + [(None, None)] * truth.shape[1]).x
    return float(np.exp(values[0])), values[1:]


def _log_loss(scores: np.ndarray, truth: np.ndarray) -> float:
    # Softened as in Platt's method, so that a small, perfect validation set does not claim certainty.
    doubt = 1 / (len(truth) + 2)
    return -((truth * (1 - doubt) + doubt / truth.shape[1]) * log_softmax(scores, axis=1)).sum()


class Tempered(nn.Module):
    temperature: torch.Tensor

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("temperature", torch.ones(()))

    def forward(self, *views: torch.Tensor) -> torch.Tensor:
        return self.network(*views) / self.temperature
