"""Run Lightning's Trainer quietly, and so that an interrupted fit continues from its last epoch."""

import logging
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy

from actionbench.baselines.recipe import Budget
from actionbench.baselines.recognizer import Data, OnEpoch
from actionbench.baselines.training import Training


def train(training: Training, data: Data, budget: Budget, scratch: Path, on_epoch: OnEpoch) -> None:
    device = budget.device
    _quiet_lightning()
    keeper = _Keeper(scratch / "last.ckpt", on_epoch, max(1, torch.get_num_threads() // budget.devices))
    # Plain DDP would run the whole sweep again in each child.
    spawning = DDPStrategy(start_method="spawn", find_unused_parameters=True)
    trainer = pl.Trainer(
        accelerator=device.type,
        devices=[budget.first_gpu + i for i in range(budget.devices)] if device.type == "cuda" else budget.devices,
        strategy=spawning if budget.devices > 1 else "auto",
        plugins=[LightningEnvironment()],  # A Slurm job is one fit's machine, not one of its ranks.
        precision="bf16-mixed" if training.arithmetic.bf16 else "32-true",
        max_epochs=budget.max_epochs,
        callbacks=[keeper],
        default_root_dir=scratch,
        limit_val_batches=1.0 if len(data.targets("val")) else 0,
        num_sanity_val_steps=0,
        use_distributed_sampler=False,
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    with _honest_exits(trainer), training.arithmetic.determinism(device):
        trainer.fit(training, datamodule=cast(pl.LightningDataModule, data), ckpt_path=keeper.resumable())
    keeper.report(training)


class _Keeper(Checkpoint):
    """Saves after each epoch and reports it. Lightning calls a Checkpoint after the module's own hook.

    Unpickling it sets a spawned process up, before Lightning says or computes anything there.
    """

    def __init__(self, path: Path, on_epoch: OnEpoch, threads: int) -> None:
        self.path, self.threads = path, threads
        self.on_epoch: OnEpoch | None = on_epoch
        self.reported = 0

    def __getstate__(self) -> dict[str, Any]:
        # Spawned processes cannot reach the listener, so it hears of their epochs afterwards.
        return {**vars(self), "on_epoch": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _quiet_lightning()
        torch.set_num_threads(self.threads)

    def resumable(self) -> Path | None:
        try:
            torch.load(self.path, map_location="cpu", weights_only=True)
        except Exception:  # Whether absent or damaged, starting over gives the same result.
            return None
        return self.path

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        draft = self.path.with_suffix(".draft")
        trainer.save_checkpoint(draft, weights_only=False)
        if trainer.is_global_zero:
            draft.replace(self.path)
        self.report(cast(Training, pl_module))

    def report(self, training: Training) -> None:
        for epoch in training.epochs()[self.reported :]:
            self.reported += 1
            if self.on_epoch:
                self.on_epoch(epoch)


def _quiet_lightning() -> None:
    for library in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(library).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module=r"(pytorch_lightning|lightning_fabric)\.")


@contextmanager
def _honest_exits(trainer: pl.Trainer) -> Iterator[None]:
    """Lightning turns Ctrl-C and SIGTERM into an exit, the latter with status 0, and then ignores Ctrl-C."""
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SystemExit:
        raise (SystemExit(128 + signal.SIGTERM) if trainer.received_sigterm else KeyboardInterrupt()) from None
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, on_interrupt)
