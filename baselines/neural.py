"""Any `nn.Module` as a recognizer."""

import copy
import logging
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, cast

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from actionbench.baselines import arithmetic
from actionbench.baselines.calibration import Tempered, fit_temperature
from actionbench.baselines.pretrained import load_pretrained
from actionbench.baselines.recognizer import Data, Epoch, Inputs, OnEpoch, Vet
from actionbench.baselines.training import Recipe, Training

FILE = "weights.pt"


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


class NeuralRecognizer:
    """Keeps the last epoch's weights. It predicts in fp32 on one device, so batching cannot move a score."""

    def __init__(
        self,
        build: Callable[[], nn.Module],
        input_shapes: Sequence[tuple[int, ...]],
        recipe: Recipe,
        budget: Budget,
        seed: int,
    ) -> None:
        self.recipe, self.budget, self.seed = recipe, budget, seed
        pl.seed_everything(seed, verbose=False)
        self.network = Tempered(build()) if recipe.calibrate else build()
        self.examples = [torch.randn(2, *shape) for shape in input_shapes]
        self._arithmetic = arithmetic.Arithmetic()
        # Lazy modules take their sizes from the first batch.
        with torch.no_grad():
            self.network.eval()(*self.examples)

    def fit(self, data: Data, scratch: Path, on_epoch: OnEpoch) -> list[Epoch]:
        budget, device = self.budget, self.budget.device
        load_pretrained(self.network)
        self._arithmetic = arithmetic.choose(self.network.train(), self.examples, device, budget.precision)
        self._arithmetic.arrange_weights(self.network)
        training = Training(self.network, self.recipe, self._arithmetic, budget.max_epochs, self.seed)
        _quiet_lightning()
        keeper = _Keeper(scratch / "last.ckpt", on_epoch, max(1, torch.get_num_threads() // budget.devices))
        # Plain DDP would run the whole sweep again in each child.
        spawning = DDPStrategy(start_method="spawn", find_unused_parameters=True)
        trainer = pl.Trainer(
            accelerator=device.type,
            devices=[budget.first_gpu + i for i in range(budget.devices)] if device.type == "cuda" else budget.devices,
            strategy=spawning if budget.devices > 1 else "auto",
            plugins=[LightningEnvironment()],  # A Slurm job is one fit's machine, not one of its ranks.
            precision="bf16-mixed" if self._arithmetic.bf16 else "32-true",
            deterministic="warn" if device.type == "cuda" else None,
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
        with _honest_exits(trainer):
            trainer.fit(training, datamodule=cast(pl.LightningDataModule, data), ckpt_path=keeper.resumable())
        keeper.report(training)
        if isinstance(self.network, Tempered) and len(targets := data.targets("val")):
            scores = np.log(self.predict_proba(data.inputs("val")).clip(1e-30))
            self.network.temperature = torch.tensor(fit_temperature(scores, np.eye(scores.shape[1])[targets]))
        return training.epochs()

    @torch.inference_mode()
    def predict_proba(self, batches: Iterable[Inputs]) -> np.ndarray:
        device = self.budget.device
        network = arithmetic.Arithmetic().arrange_weights(self.network.to(device).eval())
        scores = [network(*(view.to(device).contiguous() for view in batch)).cpu() for batch in batches]
        return torch.cat(scores).double().softmax(dim=1).numpy()

    def calibrate_like(self, other: Self) -> None:
        if isinstance(self.network, Tempered) and isinstance(other.network, Tempered):
            self.network.temperature = other.network.temperature

    def save(self, folder: Path) -> None:
        torch.save({name: value.cpu() for name, value in self.network.state_dict().items()}, folder / FILE)

    def load(self, folder: Path, vet: Vet) -> None:
        self.network.load_state_dict(torch.load(folder / FILE, map_location="cpu", weights_only=True))

    def parameter_count(self) -> int:
        return sum(weight.numel() for weight in self.network.parameters())

    def flops(self) -> int:
        # The counter cannot see into fused LSTM and attention kernels, so they are turned off.
        network, counter = copy.deepcopy(self.network).cpu().eval(), FlopCounterMode(display=False)
        with (
            warnings.catch_warnings(action="ignore"),
            torch.backends.mkldnn.flags(enabled=False),
            sdpa_kernel(SDPBackend.MATH),
            counter,
        ):
            network(*(example[:1] for example in self.examples))
        return counter.get_total_flops()

    def arithmetic(self) -> dict[str, str]:
        device = self.budget.device
        return {
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
            "precision": "bf16" if self._arithmetic.bf16 else "fp32",
            "layout": "channels_last" if self._arithmetic.channels_last else "contiguous",
        }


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
