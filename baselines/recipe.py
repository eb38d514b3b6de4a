"""How a network is trained, and on what budget."""

import random
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch


@dataclass(frozen=True)
class Recipe:
    """AdamW. After a warm-up the rate falls along a cosine, or whenever the validation loss stalls."""

    lr: float = 1e-3
    weight_decay: float = 0.05
    label_smoothing: float = 0.1
    schedule: Literal["cosine", "plateau"] = "cosine"
    patience: int = 5
    calibrate: bool = False  # Fit a temperature on the validation data.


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
