"""How a network is trained, for how long, and on what."""

import math
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt

WARMUP_SHARE = 0.1
PLATEAU_FACTOR = 0.3


@dataclass(frozen=True)
class Recipe:
    """By default: cross-entropy and AdamW, with a warm-up and then a cosine, or a drop whenever validation stalls."""

    lr: NonNegativeFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.05
    label_smoothing: NonNegativeFloat = 0.1
    schedule: Literal["cosine", "plateau"] = "cosine"
    patience: NonNegativeInt = 5
    calibrate: bool = False  # Fit a temperature on the validation data.
    # Each of these replaces a default. It builds its part from those of the offered arguments that it asks for.
    loss: Callable[..., Any] | None = None
    optimizer: Callable[..., Any] | None = None
    scheduler: Callable[..., Any] | None = None
    scheduler_interval: Literal["epoch", "step"] = "epoch"

    def make_loss(self) -> Callable[[torch.Tensor, torch.Tensor], torch.Tensor]:
        return self.loss() if self.loss else torch.nn.CrossEntropyLoss(label_smoothing=self.label_smoothing)

    def make_optimizer(self, network: torch.nn.Module, fused: bool = True) -> torch.optim.Optimizer:
        weights = [p for p in network.parameters() if p.requires_grad]
        if self.optimizer:
            return self.optimizer(params=weights, lr=self.lr)
        groups = [
            {"params": [p for p in weights if p.ndim > 1], "weight_decay": self.weight_decay},
            {"params": [p for p in weights if p.ndim <= 1], "weight_decay": 0},
        ]
        return torch.optim.AdamW(groups, self.lr, fused=fused and all(p.is_floating_point() for p in weights))

    def make_scheduler(self, optimizer: torch.optim.Optimizer, epochs: int, steps: int) -> dict[str, Any]:
        """The named scheduler, as Lightning takes one."""
        assert self.scheduler
        length = steps if self.scheduler_interval == "step" else epochs
        scheduler = self.scheduler(optimizer=optimizer, total_steps=steps, T_max=length)
        by_step = isinstance(scheduler, torch.optim.lr_scheduler.OneCycleLR | torch.optim.lr_scheduler.CyclicLR)
        return {
            "scheduler": scheduler,
            "interval": "step" if by_step else self.scheduler_interval,
            "monitor": "val_loss",
        }

    def rate(self, peak: float, progress: float, stalls: int | None = None) -> float:
        """At a share of the training. Without a validation loss to stall, it is always the cosine."""
        if self.schedule == "plateau" and stalls is not None:
            decay = PLATEAU_FACTOR**stalls
        else:
            decay = (1 + math.cos(math.pi * progress)) / 2
        return peak * min(1, progress / WARMUP_SHARE) * decay


@dataclass(frozen=True)
class TrainerConfig:
    """How long a network trains, and on what."""

    max_epochs: int = 1
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    accelerator: Literal["auto", "cpu", "gpu", "cuda", "mps"] = "auto"
    devices: int = 1
    first_gpu: int = 0
    arguments: Callable[[], dict[str, Any]] = dict  # Builds further ones for Lightning's Trainer, anew for each fit.

    @property
    def device(self) -> torch.device:
        if self.accelerator in ("gpu", "cuda") or (self.accelerator == "auto" and torch.cuda.is_available()):
            return torch.device("cuda", self.first_gpu)
        return torch.device("mps" if self.accelerator == "mps" else "cpu")


def defines(network: torch.nn.Module, hook: str) -> bool:
    """Whether it is a LightningModule with that hook of its own. Only such a network has imported Lightning."""
    lightning = sys.modules.get("pytorch_lightning")
    if not (lightning and isinstance(network, lightning.LightningModule)):
        return False
    return getattr(type(network), hook) is not getattr(lightning.LightningModule, hook)


def watches_metric(callback: object) -> bool:
    return bool(getattr(callback, "monitor", None))


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


@contextmanager
def preserved_randomness() -> Iterator[None]:
    """Building a network draws random numbers, which the caller's own streams should not miss."""
    python, numpy = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
