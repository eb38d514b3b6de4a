"""Scale scores so that their softmax is as sure as the validation data bears out. The predicted class stays."""

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from torch import nn


def fit_temperature(scores: np.ndarray, truth: np.ndarray) -> float:
    # Softened as in Platt's method, so that a small, perfect validation set does not claim certainty.
    doubt = 1 / (len(truth) + 2)
    targets = truth * (1 - doubt) + doubt / truth.shape[1]

    def loss(log_temperature: float) -> float:
        return -(targets * log_softmax(scores / np.exp(log_temperature), axis=1)).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 4), method="bounded").x))


class Tempered(nn.Module):
    temperature: torch.Tensor

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("temperature", torch.ones(()))

    def forward(self, *views: torch.Tensor) -> torch.Tensor:
        return self.network(*views) / self.temperature
