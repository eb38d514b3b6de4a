"""Any `nn.Module` as a recognizer."""

import copy
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from actionbench.baselines import arithmetic
from actionbench.baselines.backends import full_fp32
from actionbench.baselines.calibration import Tempered, fit_temperature
from actionbench.baselines.pretrained import load_pretrained
from actionbench.baselines.recipe import Budget, Recipe, seed_everything
from actionbench.baselines.recognizer import Data, Epoch, Inputs, OnEpoch, Vet

FILE = "weights.pt"
# Input values that a GPU predicts at once: three clips of 32x224x224.
MOST_VALUES = 2**24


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
        seed_everything(seed)
        self.network = Tempered(build()) if recipe.calibrate else build()
        self.examples = [torch.randn(2, *shape) for shape in input_shapes]
        self._arithmetic = arithmetic.Arithmetic()
        # Lazy modules take their sizes from the first batch.
        with torch.no_grad():
            self.network.eval()(*self.examples)

    def fit(self, data: Data, scratch: Path, on_epoch: OnEpoch) -> list[Epoch]:
        # Lightning takes seconds to import, which predicting and rerunning a finished sweep are spared.
        from actionbench.baselines.trainer import train
        from actionbench.baselines.training import Training

        budget, device = self.budget, self.budget.device
        load_pretrained(self.network)
        if device.type == "cuda":
            arithmetic.keep_recurrent_layers_in_fp32(self.network)
        self._arithmetic = arithmetic.choose(self.network.train(), self.examples, device, budget.precision)
        self._arithmetic.arrange_weights(self.network)
        training = Training(self.network, self.recipe, self._arithmetic, budget.max_epochs, self.seed)
        train(training, data, budget, scratch, on_epoch)
        if isinstance(self.network, Tempered) and len(targets := data.targets("val")):
            scores = np.log(self.predict_proba(data.inputs("val")).clip(1e-30))
            self.network.temperature = torch.tensor(fit_temperature(scores, np.eye(scores.shape[1])[targets]))
        return training.epochs()

    @torch.inference_mode()
    def predict_proba(self, batches: Iterable[Inputs]) -> np.ndarray:
        device = self.budget.device
        network = arithmetic.Arithmetic().arrange_weights(self.network.to(device).eval())
        if device.type != "cpu":
            size = max(1, MOST_VALUES // sum(example[0].numel() for example in self.examples))
            batches = (part for batch in batches for part in zip(*(view.split(size) for view in batch), strict=True))
        with full_fp32:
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
