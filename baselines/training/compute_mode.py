"""Choose the fastest precision and memory layout that the hardware has and the network accepts."""

import copy
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import torch
from torch import nn
from torch.nn.utils.rnn import PackedSequence

from actionbench.baselines.training.backends import deterministic
from actionbench.baselines.training.recipe import defines

CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


@dataclass(frozen=True)
class ComputeMode:
    bf16: bool = False
    channels_last: bool = False
    strict: bool = False  # On a GPU: every operator of the network has a deterministic algorithm.

    def determinism(self, device: torch.device) -> AbstractContextManager[None]:
        """The context to train in."""
        return deterministic(self.strict) if device.type == "cuda" else nullcontext()

    def arrange(self, tensor: torch.Tensor) -> torch.Tensor:
        layout = CHANNELS_LAST.get(tensor.ndim) if self.channels_last else None
        return tensor.contiguous(memory_format=layout or torch.contiguous_format)

    def arrange_weights(self, network: nn.Module) -> nn.Module:
        for module in network.modules():
            if isinstance(module, nn.Conv2d | nn.Conv3d):
                module.weight.data = self.arrange(module.weight.data)
        return network


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is several times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))


def choose_mode(
    network: nn.Module, examples: Sequence[torch.Tensor], device: torch.device, precision: str
) -> ComputeMode:
    """Try each option on one step: `.view` fails on channels-last tensors, and some operators lack bf16.

    Others have no deterministic algorithm on a GPU.
    """
    bf16_choices = [precision == "bf16"]
    if precision == "auto" and has_native_bf16(device):
        bf16_choices = [True, False]
    if True in bf16_choices and device.type == "cpu" and _has_cramped_convolution(network, examples):
        if precision == "bf16":
            raise ValueError("bf16 gives wrong gradients on a CPU for an input this small. Use trainer.precision=auto.")
        bf16_choices = [False]
    convolves = any(isinstance(module, nn.Conv2d | nn.Conv3d) for module in network.modules())
    # Only `forward` is tried here, so a step of the network's own gets the usual layout.
    layouts = [True, False] if convolves and not defines(network, "training_step") else [False]
    strictness = [True, False] if device.type == "cuda" else [False]
    options = [ComputeMode(bf16, layout, strict) for strict, bf16, layout in product(strictness, bf16_choices, layouts)]
    for option in options[:-1]:
        trial = option.arrange_weights(copy.deepcopy(network).to(device))
        try:
            with option.determinism(device):
                with torch.autocast(device.type, torch.bfloat16, enabled=option.bf16):
                    scores = trial(*(option.arrange(example.to(device)) for example in examples))
                scores.float().sum().backward()
        except RuntimeError, TypeError:
            continue
        return option
    return options[-1]


def keep_recurrent_layers_in_fp32(network: nn.Module) -> None:
    """Under autocast, cuDNN runs them in fp16 even if bf16 was asked for, and small gradients then vanish."""
    for layer in network.modules():
        if isinstance(layer, nn.RNNBase):
            layer.forward = partial(_forward_in_fp32, layer)


def _forward_in_fp32(layer: nn.RNNBase, *inputs: Any, **named: Any) -> Any:
    with torch.autocast(next(layer.parameters()).device.type, enabled=False):
        return type(layer).forward(layer, *_floats(inputs), **{key: _floats(value) for key, value in named.items()})


def _floats(value: Any) -> Any:
    if isinstance(value, torch.Tensor | PackedSequence):
        return value.float()
    return tuple(map(_floats, value)) if isinstance(value, tuple | list) else value


def _has_cramped_convolution(network: nn.Module, examples: Sequence[torch.Tensor]) -> bool:
    """Where a kernel overhangs its input, oneDNN's bf16 convolutions give wrong gradients and corrupt memory.

    That is: fewer frames than the kernel spans, a side within half a kernel, or a stride that leaves one column.
    """
    cramped = []

    def inspect(layer: nn.Conv3d, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
        sizes = inputs[0].shape[-len(layer.kernel_size) :]
        spans = [(kernel - 1) * step + 1 for kernel, step in zip(layer.kernel_size, layer.dilation, strict=True)]
        cramped.append(len(sizes) == 3 and sizes[0] < spans[0])
        cramped.extend(size <= span // 2 for size, span in zip(sizes, spans, strict=True))
        cramped.append(output.shape[-1] == 1 and layer.stride[-1] > 1)

    trial = copy.deepcopy(network).eval()
    for layer in trial.modules():
        if isinstance(layer, nn.Conv1d | nn.Conv2d | nn.Conv3d):
            layer.register_forward_hook(inspect)
    with torch.no_grad():
        trial(*examples)
    return any(cramped)
