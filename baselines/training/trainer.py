"""Run Lightning's Trainer quietly, and so that an interrupted fit continues from its last epoch."""

import logging
import signal
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy

from actionbench.baselines.recognizer import Data, OnEpoch
from actionbench.baselines.training.backends import preserved_determinism
from actionbench.baselines.training.compute_mode import ComputeMode
from actionbench.baselines.training.loop import Training
from actionbench.baselines.training.recipe import TrainerConfig, watches_metric


def train(
    training: Training, data: Data, config: TrainerConfig, scratch: Path, on_epoch: OnEpoch, last_epoch: int | None
) -> None:
    """`last_epoch` ends a fit where an earlier one was stopped."""
    _quiet_lightning()
    arguments = config.arguments()
    is_resumable = arguments.get("enable_checkpointing", True) or config.devices > 1
    threads = max(1, torch.get_num_threads() // config.devices)
    keeper = _Keeper(training, scratch / "last.ckpt" if is_resumable else None, on_epoch, threads, last_epoch)
    if not len(data.targets("val")):
        unwatching = [one for one in arguments.get("callbacks", []) if not watches_metric(one)]
        arguments |= {"limit_val_batches": 0, "callbacks": unwatching}
    arguments |= {"callbacks": [training, *arguments.get("callbacks", []), keeper]}
    with preserved_determinism():
        trainer = make_trainer(config, training.mode, {"default_root_dir": scratch} | arguments)
        with _honest_exits(trainer), training.mode.determinism(config.device), training.attached() as module:
            resumed = keeper.path if keeper.saved() else None
            trainer.fit(module, datamodule=cast(pl.LightningDataModule, data), ckpt_path=resumed)
    if config.devices > 1 and (saved := keeper.saved()):  # Spawned processes hand back only the weights.
        training.load_state_dict(saved["callbacks"][training.state_key])
    keeper.report()


def make_trainer(config: TrainerConfig, mode: ComputeMode, arguments: Mapping[str, Any]) -> pl.Trainer:
    _quiet_lightning()
    device = config.device
    # Plain DDP would run the whole sweep again in each child.
    spawning = DDPStrategy(start_method="spawn", find_unused_parameters=True)
    quiet = {"num_sanity_val_steps": 0, "logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    further: dict[str, Any] = {**quiet, **arguments, "enable_checkpointing": True}
    return pl.Trainer(
        accelerator=device.type,
        devices=[config.first_gpu + i for i in range(config.devices)] if device.type == "cuda" else config.devices,
        strategy=spawning if config.devices > 1 else "auto",
        plugins=[LightningEnvironment()],  # A Slurm job is one fit's machine, not one of its ranks.
        precision="bf16-mixed" if mode.bf16 else "32-true",
        max_epochs=config.max_epochs,
        use_distributed_sampler=False,
        **further,
    )


class _Keeper(Checkpoint):
    """Closes, saves and reports each epoch. Lightning calls a Checkpoint after all other hooks.

    Unpickling it sets a spawned process up, before Lightning says or computes anything there.
    """

    def __init__(
        self, training: Training, path: Path | None, on_epoch: OnEpoch, threads: int, last_epoch: int | None
    ) -> None:
        self.training, self.path, self.threads, self.last_epoch = training, path, threads, last_epoch
        self.on_epoch: OnEpoch | None = on_epoch
        self.reported, self.has_stopped = 0, False

    def __getstate__(self) -> dict[str, Any]:
        # Spawned processes cannot reach the listener, so it hears of their epochs afterwards.
        return {**vars(self), "on_epoch": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _quiet_lightning()
        torch.set_num_threads(self.threads)

    def state_dict(self) -> dict[str, Any]:
        return {"has_stopped": self.has_stopped}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.has_stopped = state_dict["has_stopped"]

    def saved(self) -> dict[str, Any] | None:
        try:
            return torch.load(self.path, map_location="cpu", weights_only=True) if self.path else None
        except Exception:  # Whether absent or damaged, starting over gives the same result.
            return None

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        trainer.should_stop = self.has_stopped

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self.training.close_epoch(trainer)
        self.has_stopped = trainer.should_stop = trainer.should_stop or trainer.current_epoch + 1 == self.last_epoch
        for logger in trainer.loggers:
            logger.log_metrics(self.training.curve[-1], trainer.global_step)
        if self.path:
            trainer.save_checkpoint(draft := self.path.with_suffix(".draft"), weights_only=False)
            if trainer.is_global_zero:
                draft.replace(self.path)
        self.report()

    def report(self) -> None:
        for epoch in self.training.curve[self.reported :]:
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
