"""Fine-tune a transformer's last blocks, on cached tokens from the frozen ones before them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from actionbench.baselines.pretrained import Pretrained
from actionbench.baselines.video.backbones import HoldsBackbone, backbone_type
from actionbench.baselines.video.frozen import FrozenEncoder


@dataclass(frozen=True)
class FrozenBlocks(FrozenEncoder):
    """Gives the tokens that enter a backbone's last blocks.

    Attributes:
        trained_blocks: How many blocks are left to LastBlocks.
    """

    trained_blocks: int = 2

    def tokens(self, images: np.ndarray) -> np.ndarray:
        """(frames, tokens, features). A model that attends across frames has all their tokens in one line."""
        limit = np.finfo(np.float16).max
        return self(images)[0].clip(-limit, limit).astype(np.float16)

    def shorten(self, network: Pretrained) -> None:
        path, blocks = _blocks(network, self.trained_blocks)
        first = len(blocks) - self.trained_blocks
        network.drop(*(f"{path}.{name}." for name, _ in list(blocks.named_children())[first:]))
        blocks.add_module(str(first), _Stop())
        whole = network.forward

        def forward(images: torch.Tensor) -> tuple[torch.Tensor]:
            try:
                whole(images)
            except _Reached as stop:
                return (stop.args[0],)
            raise ValueError(f"{self.name} does not run its blocks in turn.")

        network.forward = forward  # type: ignore[method-assign]


class LastBlocks(HoldsBackbone, nn.Module):
    """From FrozenBlocks' tokens to the backbone's summary of each frame: (batch, time, features).

    Args:
        in_channels: Unused, since the tokens are the backbone's own.
        name: A transformer of timm or the Hugging Face Hub, or a folder that holds one.
        trained_blocks: How many of its blocks train.
        frames: Those of the view.
        size: That of the view.
        weights_file: As in Pretrained.
    """

    def __init__(
        self,
        in_channels: int,
        name: str,
        trained_blocks: int,
        frames: int | str,
        size: int | str,
        weights_file: str | None = None,
    ) -> None:
        super().__init__()
        self.model, expects = backbone_type(name)(0, name, True, weights_file), self.expects(name)
        frames = frames if isinstance(frames, int) else expects.frames or 1
        self.clip_shape = (frames, 3, *[size if isinstance(size, int) else expects.size] * 2)
        path, blocks = _blocks(self.model, trained_blocks)
        frozen = [f"{path}.{number}." for number, _ in blocks.named_children()][:-trained_blocks]
        self.model.drop(*frozen, *self.model.unused_on_frames)
        next(blocks.children()).register_forward_pre_hook(self._inject, with_kwargs=True)
        self._tokens: torch.Tensor | None = None

        summaries = self.model.eval()(torch.zeros(self.clip_shape))[0]
        summaries.sum().backward()
        for weight in self.model.parameters():  # What comes before the tokens gets no gradient.
            weight.requires_grad_(weight.grad is not None).grad = None
        self.out_features = summaries.shape[1]

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        """The library's own forward pass runs on blank frames, whose tokens are replaced."""
        frames, summaries = self.clip_shape[0], []
        for clips in tokens.split(1) if self.model.reads_clips else [tokens]:
            self._tokens = clips.flatten(0, 1)
            summaries.append(self.model(clips.new_zeros(clips.shape[0] * frames, *self.clip_shape[1:]))[0])
        self._tokens = None
        return torch.cat(summaries).unflatten(0, (-1, frames))

    def _inject(self, block: nn.Module, inputs: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, Any]:
        return (inputs[0].detach() if self._tokens is None else self._tokens, *inputs[1:]), named


class _Reached(Exception):
    """Ends a forward pass early, with the tokens so far."""


class _Stop(nn.Module):
    def forward(self, tokens: torch.Tensor, *others: object, **named: object) -> None:
        raise _Reached(tokens)


def _blocks(network: Pretrained, trained: int) -> tuple[str, nn.ModuleList | nn.Sequential]:
    """The largest run of like layers, and its path."""
    runs = {
        path: run
        for path, run in network.body.named_modules()
        if isinstance(run, nn.ModuleList | nn.Sequential) and not f"{path}.".startswith(network.unused_on_frames)
        if len({tuple(weight.shape for weight in block.parameters()) for block in run}) == 1
    }
    sizes = {path: sum(map(torch.numel, run.parameters())) for path, run in runs.items()}
    path = max(sizes, key=sizes.__getitem__, default="")
    if not path or not any("att" in name for name, _ in runs[path].named_modules()):
        raise ValueError(f"{network.name} is no plain transformer. Use model=finetune.")
    if not isinstance(trained, int) or not 1 <= trained <= len(runs[path]):
        raise ValueError(f"trained_blocks is a whole number from 1 to {len(runs[path])}, not {trained!r}")
    return path, runs[path]
