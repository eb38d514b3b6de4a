"""cnn3d_lstm_motion with its own recipe, in a plain loop."""

from collections.abc import Iterable

import torch
from torch.nn import functional

from actionbench.baselines.training.compute_mode import ComputeMode
from actionbench.baselines.training.recipe import TrainerConfig
from actionbench.bench.config.sweep import Composer
from actionbench.bench.models.model import Model

FRAMES, SIZE, BATCH = 16, 64, 16


class Stepper:
    """Without a mode, it has torch's defaults: fp32, contiguous tensors and the unfused optimizer."""

    def __init__(self, classes: int, mode: ComputeMode | None) -> None:
        model = Model.of(Composer().resolve(["model=cnn3d_lstm_motion"])["model"])
        self.recipe, self.mode = model.adapter.recipe, mode or ComputeMode()
        self.network = self.mode.arrange_weights(
            model.adapter.build([*map(str, range(classes))], TrainerConfig(), seed=0).network
        )
        self.optimizer = self.recipe.make_optimizer(self.network, fused=bool(mode))

    def train(self, inputs: torch.Tensor, labels: torch.Tensor, progress: float = 0.5) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = self.recipe.rate(self.recipe.lr, progress)
        if not self.network.training:
            self.network.train()
        loss = functional.cross_entropy(self._scores(inputs), labels, label_smoothing=self.recipe.label_smoothing)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

    @torch.no_grad()
    def count_right(self, batches: Iterable[tuple[torch.Tensor, torch.Tensor]]) -> int:
        self.network.eval()
        return sum(int((self._scores(inputs).argmax(1) == labels).sum()) for inputs, labels in batches)

    def _scores(self, inputs: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=self.mode.bf16):
            return self.network(self.mode.arrange(inputs)).float()
