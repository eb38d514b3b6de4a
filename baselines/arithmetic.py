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


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is several times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def choose(network: nn.Module, examples: Sequence[torch.Tensor], device: torch.device, precision: str) -> Arithmetic:
    """Try each option on one step: `.view` fails on channels-last tensors, and some operators lack bf16."""
    fastest_first = {
        "auto": [True, False] if has_native_bf16(device) else [False],
        "bf16": [True],
        "fp32": [False],
    }
    convolves = any(isinstance(module, nn.Conv2d | nn.Conv3d) for module in network.modules())
    layouts = [True, False] if convolves else [False]
    options = [Arithmetic(bf16, layout) for bf16 in fastest_first[precision] for layout in layouts]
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
