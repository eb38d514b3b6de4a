"""Train any network that maps its views to class scores. A LightningModule keeps the hooks that it defines."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import nn

from actionbench.baselines.recognizer import Epoch
from actionbench.baselines.training.compute_mode import ComputeMode
from actionbench.baselines.training.recipe import Recipe, defines, seed_everything

HOOKS = ("training_step", "validation_step", "configure_optimizers")


class Training(pl.Callback):
    """Stands in for the hooks that a network lacks, and measures each epoch.

    Learning rate and randomness are functions of the epoch and the curve, so a resumed run equals an unbroken one.
    """

    def __init__(self, network: nn.Module, recipe: Recipe, mode: ComputeMode, seed: int) -> None:
        self.module = network if isinstance(network, pl.LightningModule) else _Wrapped(network)
        self.recipe, self.mode, self.seed, self.loss = recipe, mode, seed, recipe.make_loss()
        self.supplied = [hook for hook in HOOKS if not defines(self.module, hook)]
        self.curve: list[Epoch] = []
        self._published: dict[str, torch.Tensor] = {}

    @contextmanager
    def attached(self) -> Iterator[pl.LightningModule]:
        """The module to fit, which has every hook for as long as that lasts."""
        for hook in self.supplied:
            setattr(self.module, hook, partial(getattr(self, hook), self.module))
        try:
            yield self.module
        finally:
            self.module.trainer = None
            for hook in self.supplied:
                delattr(self.module, hook)

    def training_step(self, module: pl.LightningModule, batch: list[torch.Tensor], *_: int) -> torch.Tensor:
        return self._measured_loss(module, batch, self._totals["train"])

    def validation_step(self, module: pl.LightningModule, batch: list[torch.Tensor], *_: int) -> None:
        self._measured_loss(module, batch, self._totals["val"])

    def configure_optimizers(self, module: pl.LightningModule) -> Any:
        trainer = module.trainer
        # Under autocast, Lightning refuses to clip the gradients of a fused optimizer.
        optimizer = self.recipe.make_optimizer(module, fused=not trainer.gradient_clip_val)
        self._peaks = [group["lr"] for group in optimizer.param_groups]
        if not self.recipe.scheduler:
            return optimizer
        length = trainer.max_epochs or 1, int(trainer.estimated_stepping_batches)
        return {"optimizer": optimizer, "lr_scheduler": self.recipe.make_scheduler(optimizer, *length)}

    def on_fit_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        # Loss, correct and count.
        self._totals = {side: torch.zeros(3, device=pl_module.device) for side in ("train", "val")}
        if isinstance(self.loss, nn.Module):
            self.loss.to(pl_module.device)

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        for scheduler in trainer.lr_scheduler_configs:
            scheduler.strict &= trainer.enable_validation  # Else what it watches may never be logged.

    def on_train_epoch_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        entropy = np.random.SeedSequence([self.seed, trainer.current_epoch, trainer.global_rank])
        seed_everything(int(entropy.generate_state(1)[0]))
        self._totals["train"].zero_()
        self._means = {f"{side}_{name}": math.nan for side in self._totals for name in ("loss", "accuracy")}
        losses = [epoch["val_loss"] for epoch in self.curve if not math.isnan(epoch["val_loss"])]
        self._stalls = count_stalls(losses, self.recipe.patience) if trainer.enable_validation else None

    def on_train_batch_start(self, trainer: pl.Trainer, pl_module: Any, batch: Any, batch_idx: int) -> None:
        batch[:-1] = map(self.mode.arrange, batch[:-1])
        groups = [group for optimizer in trainer.optimizers for group in optimizer.param_groups]
        if "configure_optimizers" in self.supplied and not self.recipe.scheduler:
            progress = (trainer.current_epoch + (batch_idx + 0.5) / trainer.num_training_batches) / _epochs(trainer)
            for group, peak in zip(groups, self._peaks, strict=False):
                group["lr"] = self.recipe.rate(peak, progress, self._stalls)
        self._lr = float(groups[0]["lr"]) if groups else math.nan

    def on_train_batch_end(self, trainer: pl.Trainer, pl_module: Any, outputs: Any, batch: Any, batch_idx: int) -> None:
        if "training_step" not in self.supplied and outputs and "loss" in outputs:
            loss = outputs["loss"] * trainer.accumulate_grad_batches  # Lightning has divided it.
            _add(self._totals["train"], loss, math.nan, len(batch[-1]))

    def on_validation_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._totals["val"].zero_()

    def on_validation_batch_start(self, trainer: pl.Trainer, pl_module: Any, batch: Any, *_: Any, **__: Any) -> None:
        batch[:-1] = map(self.mode.arrange, batch[:-1])
        if "validation_step" not in self.supplied:
            self.validation_step(pl_module, batch)

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if not trainer.sanity_checking:
            self._publish(trainer, "val")

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self._publish(trainer, "train") and not math.isfinite(loss := self._means["train_loss"]):
            raise FloatingPointError(f"The loss is {loss} in epoch {trainer.current_epoch + 1}. Lower model.lr.")

    def close_epoch(self, trainer: pl.Trainer) -> None:
        """Add the epoch to the curve, with all that was logged. A loss logged in training is only the last step's."""
        logged = {name: float(value) for name, value in self._logged(trainer).items() if not name.endswith("_step")}
        if not math.isnan(self._means["train_loss"]):
            logged.pop("train_loss", None)
        number = trainer.current_epoch + 1
        self.curve.append({"epoch": number, "lr": self._lr, **self._means, **logged} | {"epoch": number})

    def state_dict(self) -> dict[str, Any]:
        return {"curve": self.curve}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.curve = state_dict["curve"]

    def _measured_loss(
        self, module: pl.LightningModule, batch: list[torch.Tensor], totals: torch.Tensor
    ) -> torch.Tensor:
        *inputs, targets = batch
        scores = module(*inputs).float()
        loss = self.loss(scores, targets)
        _add(totals, loss, (scores.argmax(1) == targets).sum(), len(targets))
        return loss

    def _publish(self, trainer: pl.Trainer, side: str) -> bool:
        """Offer the side's means to callbacks and schedulers, where the module logs none. False if nothing counted."""
        totals: Any = trainer.strategy.reduce(self._totals[side].clone(), reduce_op="sum")
        logged = self._logged(trainer)
        for name, mean in zip((f"{side}_loss", f"{side}_accuracy"), totals[:2] / totals[2], strict=True):
            self._means[name] = float(mean)
            if name not in logged:
                trainer.callback_metrics[name] = self._published[name] = mean
        return bool(totals[2])

    def _logged(self, trainer: pl.Trainer) -> dict[str, torch.Tensor]:
        return {key: value for key, value in trainer.callback_metrics.items() if value is not self._published.get(key)}


class _Wrapped(pl.LightningModule):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *views: torch.Tensor) -> torch.Tensor:
        return self.network(*views)


def _add(totals: torch.Tensor, loss: torch.Tensor, correct: torch.Tensor | float, count: int) -> None:
    totals[0] += loss.detach() * count
    totals[1] += correct
    totals[2] += count


def _epochs(trainer: pl.Trainer) -> float:
    """How many there will be, which `max_steps` may cut short."""
    steps_per_epoch = math.ceil(trainer.num_training_batches / trainer.accumulate_grad_batches)
    return min(trainer.max_epochs or 1, trainer.max_steps / steps_per_epoch if trainer.max_steps > 0 else math.inf)


def count_stalls(losses: list[float], patience: int) -> int:
    """How often the loss went more than `patience` epochs without a new low."""
    best, waited, stalls = math.inf, 0, 0
    for loss in losses:
        best, waited = (loss, 0) if loss < best else (best, waited + 1)
        if waited > patience:
            stalls, waited = stalls + 1, 0
    return stalls
