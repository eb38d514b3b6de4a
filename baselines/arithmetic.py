"""Choose the fastest precision and memory layout that the hardware has and the network accepts."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn

CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


@dataclass(frozen=True)
class Arithmetic:
    bf16: bool = False
    channels_last: bool = False

    def arrange(self, tensor: torch.Tensor) -> torch.Tensor:
        layout = CHANNELS_LAST.get(tensor.ndim) if self.channels_last else None
        return tensor.contiguous(memory_format=layout or torch.contiguous_format)

    def arrange_weights(self, network: nn.Module) -> nn.Module:
        for module in network.modules():
            if isinstance(module, nn.Conv2d | nn.Conv3d):
                module.weight.data = self.arrange(module.weight.data)
        return network


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is several times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def choose(network: nn.Module, examples: Sequence[torch.Tensor], device: torch.device, precision: str) -> Arithmetic:
    """Try each option on one step: `.view` fails on channels-last tensors, and some operators lack bf16."""
    bf16_choices = [precision == "bf16"]
    if precision == "auto" and has_native_bf16(device):
        bf16_choices = [True, False]
    if True in bf16_choices and device.type == "cpu" and _has_cramped_convolution(network, examples):
        if precision == "bf16":
            raise ValueError("bf16 gives wrong gradients on a CPU for an input this small. Use trainer.precision=auto.")
        bf16_choices = [False]
    convolves = any(isinstance(module, nn.Conv2d | nn.Conv3d) for module in network.modules())
    layouts = [True, False] if convolves else [False]
    options = [Arithmetic(bf16, layout) for bf16 in bf16_choices for layout in layouts]
    for option in options[:-1]:
        trial = option.arrange_weights(copy.deepcopy(network).to(device))
        try:
            with torch.autocast(device.type, torch.bfloat16, enabled=option.bf16):
                scores = trial(*(option.arrange(example.to(device)) for example in examples))
            scores.float().sum().backward()
        except (RuntimeError, TypeError):
            continue
        return option
    return options[-1]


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
