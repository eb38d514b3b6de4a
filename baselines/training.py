"""The one LightningModule, which trains any network that maps its views to class scores."""

import math
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import nn
from torch.nn import functional

from actionbench.baselines.arithmetic import Arithmetic
from actionbench.baselines.recipe import Recipe, seed_everything
from actionbench.baselines.recognizer import Epoch

CURVE = ("epoch", "lr", "train_loss", "train_accuracy", "val_loss", "val_accuracy")


class Training(pl.LightningModule):
    """The curve is a buffer, so it travels with checkpoints and returns from spawned processes.

    Learning rate and randomness are functions of the epoch and that curve, so a resumed run equals an unbroken one.
    """

    curve: torch.Tensor

    def __init__(self, network: nn.Module, recipe: Recipe, arithmetic: Arithmetic, epochs: int, seed: int) -> None:
        super().__init__()
        self.network, self.recipe, self.arithmetic, self.seed = network, recipe, arithmetic, seed
        self.register_buffer("curve", torch.zeros(epochs, len(CURVE)))

    def epochs(self) -> list[Epoch]:
        return [dict(zip(CURVE, row, strict=True)) for row in self.curve.tolist() if row[0]]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.recipe.optimizer(self.network)

    def on_train_epoch_start(self) -> None:
        entropy = np.random.SeedSequence([self.seed, self.current_epoch, self.global_rank])
        seed_everything(int(entropy.generate_state(1)[0]))
        # Loss, correct and count, for training and then validation.
        self._totals = torch.zeros(2, 3, device=self.device)
        self._stalls = count_stalls([epoch["val_loss"] for epoch in self.epochs()], self.recipe.patience)

    def training_step(self, batch: list[torch.Tensor], index: int) -> torch.Tensor:
        progress = (self.current_epoch + (index + 0.5) / self.trainer.num_training_batches) / len(self.curve)
        self._lr = self.recipe.rate(progress, self._stalls if any(self.trainer.num_val_batches or [0]) else None)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self._lr
        return self._loss(batch, self._totals[0])

    def validation_step(self, batch: list[torch.Tensor], index: int) -> None:
        self._loss(batch, self._totals[1])

    def on_train_epoch_end(self) -> None:
        totals: Any = self.trainer.strategy.reduce(self._totals, reduce_op="sum")
        means = (totals[:, :2] / totals[:, 2:]).flatten().tolist()
        if not math.isfinite(means[0]):
            raise FloatingPointError(f"The loss is {means[0]} in epoch {self.current_epoch + 1}. Lower model.lr.")
        self.curve[self.current_epoch] = torch.tensor([self.current_epoch + 1, self._lr, *means])

    def _loss(self, batch: list[torch.Tensor], totals: torch.Tensor) -> torch.Tensor:
        *inputs, targets = batch
        scores = self.network(*map(self.arithmetic.arrange, inputs)).float()
        loss = functional.cross_entropy(scores, targets, label_smoothing=self.recipe.label_smoothing)
        totals[0] += loss.detach() * len(targets)
        totals[1] += (scores.argmax(1) == targets).sum()
        totals[2] += len(targets)
        return loss


def count_stalls(losses: list[float], patience: int) -> int:
    """How often the loss went more than `patience` epochs without a new low."""
    best, waited, stalls = math.inf, 0, 0
    for loss in losses:
        best, waited = (loss, 0) if loss < best else (best, waited + 1)
        if waited > patience:
            stalls, waited = stalls + 1, 0
    return stalls
