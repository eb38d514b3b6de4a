"""Any `nn.Module` as a recognizer."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import nn

from actionbench.baselines.calibration import Tempered, fit_temperature
from actionbench.baselines.flops import count_flops
from actionbench.baselines.pretrained import load_pretrained
from actionbench.baselines.recognizer import Data, Epoch, Inputs, OnEpoch, Recognizer
from actionbench.baselines.training.backends import full_fp32
from actionbench.baselines.training.compute_mode import ComputeMode, choose_mode, keep_recurrent_layers_in_fp32
from actionbench.baselines.training.recipe import Recipe, TrainerConfig

FILE = "weights.pt"
# Input values that a GPU predicts at once: three clips of 32x224x224.
MOST_VALUES = 2**24


class NeuralRecognizer(Recognizer):
    """Keeps the last epoch's weights. It predicts in fp32 on one device, so batching cannot move a score."""

    def __init__(
        self,
        network: nn.Module,
        input_shapes: Sequence[tuple[int, ...]],
        recipe: Recipe,
        trainer: TrainerConfig,
        seed: int,
    ) -> None:
        self.recipe, self.trainer, self.seed = recipe, trainer, seed
        self.curve: list[Epoch] = []
        self.network = Tempered(network) if recipe.calibrate else network
        self.examples = [torch.randn(2, *shape) for shape in input_shapes]
        self._mode = ComputeMode()
        # Lazy modules take their sizes from the first batch.
        with torch.no_grad():
            self.network.eval()(*self.examples)

    @property
    def trained_part(self) -> nn.Module:
        return self.network.network if isinstance(self.network, Tempered) else self.network

    def fit(self, data: Data, scratch: Path, on_epoch: OnEpoch, last_epoch: int | None = None) -> list[Epoch]:
        # Lightning takes seconds to import, which predicting and rerunning a finished sweep are spared.
        from actionbench.baselines.training.loop import Training
        from actionbench.baselines.training.trainer import train

        load_pretrained(network := self.trained_part)
        if self.trainer.device.type == "cuda":
            keep_recurrent_layers_in_fp32(network)
        self._mode = choose_mode(network.train(), self.examples, self.trainer.device, self.trainer.precision)
        training = Training(self._mode.arrange_weights(network), self.recipe, self._mode, self.seed)
        train(training, data, self.trainer, scratch, on_epoch, last_epoch)
        self.curve = training.curve
        if isinstance(self.network, Tempered) and len(targets := data.targets("val")):
            scores = np.log(self.predict_proba(data.inputs("val")).clip(1e-30))
            self.network.temperature = torch.tensor(fit_temperature(scores, np.eye(scores.shape[1])[targets]))
        return self.curve

    @torch.inference_mode()
    def predict_proba(self, batches: Iterable[Inputs]) -> np.ndarray:
        device = self.trainer.device
        network = ComputeMode().arrange_weights(self.network.to(device).eval())
        if device.type != "cpu":
            size = max(1, MOST_VALUES // sum(example[0].numel() for example in self.examples))
            batches = (part for batch in batches for part in zip(*(view.split(size) for view in batch), strict=True))
        with full_fp32:
            scores = [network(*(view.to(device).contiguous() for view in batch)).cpu() for batch in batches]
        return torch.cat(scores).double().softmax(dim=1).numpy()

    def refit(self, data: Data, scratch: Path, validated: Self) -> None:
        self.fit(data, scratch, lambda epoch: None, last_epoch=len(validated.curve))
        if isinstance(self.network, Tempered) and isinstance(validated.network, Tempered):
            self.network.temperature = validated.network.temperature

    def save(self, folder: Path) -> None:
        torch.save({name: value.cpu() for name, value in self.network.state_dict().items()}, folder / FILE)

    def load(self, folder: Path) -> None:
        self.network.load_state_dict(torch.load(folder / FILE, map_location="cpu", weights_only=True))

    def parameter_count(self) -> int:
        return sum(weight.numel() for weight in self.network.parameters())

    def flops(self) -> int:
        return count_flops(self.network, *(example[:1] for example in self.examples))

    def environment(self) -> dict[str, str]:
        device = self.trainer.device
        return {
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
            "precision": "bf16" if self._mode.bf16 else "fp32",
            "layout": "channels_last" if self._mode.channels_last else "contiguous",
        }
