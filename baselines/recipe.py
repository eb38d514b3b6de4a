"""How a network is trained, and on what budget."""

import math
import random
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch

WARMUP_SHARE = 0.1
PLATEAU_FACTOR = 0.3


@dataclass(frozen=True)
class Recipe:
    """AdamW. After a warm-up the rate falls along a cosine, or whenever the validation loss stalls."""

    lr: float = 1e-3
    weight_decay: float = 0.05
    label_smoothing: float = 0.1
    schedule: Literal["cosine", "plateau"] = "cosine"
    patience: int = 5
    calibrate: bool = False  # Fit a temperature on the validation data.

    def optimizer(self, network: torch.nn.Module, fused: bool = True) -> torch.optim.Optimizer:
        weights = [p for p in network.parameters() if p.requires_grad]
        groups = [
            {"params": [p for p in weights if p.ndim > 1], "weight_decay": self.weight_decay},
            {"params": [p for p in weights if p.ndim <= 1], "weight_decay": 0},
        ]
        return torch.optim.AdamW(groups, self.lr, fused=fused and all(p.is_floating_point() for p in weights))

    def rate(self, progress: float, stalls: int | None = None) -> float:
        """At a share of the training. Without a validation loss to stall, it is always the cosine."""
        if self.schedule == "plateau" and stalls is not None:
            decay = PLATEAU_FACTOR**stalls
        else:
            decay = (1 + math.cos(math.pi * progress)) / 2
        return self.lr * min(1, progress / WARMUP_SHARE) * decay


@dataclass(frozen=True)
class Budget:
    max_epochs: int = 1
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    accelerator: Literal["auto", "cpu", "gpu", "cuda", "mps"] = "auto"
    devices: int = 1
    first_gpu: int = 0

    @property
    def device(self) -> torch.device:
        if self.accelerator in ("gpu", "cuda") or (self.accelerator == "auto" and torch.cuda.is_available()):
            return torch.device("cuda", self.first_gpu)
        return torch.device("mps" if self.accelerator == "mps" else "cpu")


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)
