"""Count the floating-point operations of a network."""

import copy
import warnings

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
