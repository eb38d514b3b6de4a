"""Count the floating-point operations of a network."""

import copy
import warnings
from collections.abc import Sequence

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


def count_flops(network: nn.Module, *inputs: torch.Tensor) -> int:
    """Of matrix products and convolutions, with a multiply-add as two. The network is left as it is."""
    network, counter = copy.deepcopy(network).cpu().float().eval(), FlopCounterMode(display=False)
    # The counter cannot see into fused LSTM and attention kernels, so they are turned off.
    with (
        warnings.catch_warnings(action="ignore"),
        torch.backends.mkldnn.flags(enabled=False),
        sdpa_kernel(SDPBackend.MATH),
        counter,
    ):
        network(*inputs)
    return counter.get_total_flops()


def count_flops_by_shape(network: nn.Module, shape: Sequence[int]) -> int:
    """The same without any arithmetic, for a large network whose steps do not depend on its input's values."""
    tensors = (*network.named_parameters(), *network.named_buffers())
    empty = {name: torch.empty_like(tensor, device="meta") for name, tensor in tensors}
    inputs = torch.empty(*shape, dtype=next(network.parameters()).dtype, device="meta")
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        torch.func.functional_call(network, empty, inputs)
    return counter.get_total_flops()
