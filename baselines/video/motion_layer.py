"""A first layer that hands a network the motion in RGB frames. A few hundred clips cannot teach it that."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

# The least squares' window, as standard deviations. The one in time bridges the repeated frames of a short clip.
PIXELS, FRAMES = 1.25, 0.7
# Added to the squared slopes, so that flat and noisy places show no motion.
DOUBT = 0.003


class MotionLayer(nn.Module):
    """From RGB to Lucas-Kanade flow and faint RGB, at half the height and width. It has no weights.

    In training some clips lose their RGB, since scenes are easier to learn by heart than actions.
    """

    def __init__(self, appearance: float = 0.25, appearance_dropout: float = 0.5) -> None:
        super().__init__()
        self.appearance, self.appearance_dropout = appearance, appearance_dropout

    @staticmethod
    def output_shape(input_shape: Sequence[int]) -> tuple[int, ...]:
        channels, frames, height, width = input_shape
        if channels != 3 or min(height, width) < 8:
            raise ValueError("The motion layer reads RGB frames of 8 pixels or more. Pass model.network.motion=false.")
        return 5, frames, height // 2, width // 2

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        with torch.autocast(clips.device.type, enabled=False):
            sums = _block_sums(clips.permute(0, 2, 3, 4, 1))
            flow = _flow((sums[..., 0] + sums[..., 1] + sums[..., 2]) / 4)
            gain = torch.ones_like(clips[:, :1, :1, :1, :1]) * self.appearance / 4
            if self.training:
                gain = gain * (torch.rand_like(gain) >= self.appearance_dropout)
            return torch.cat([flow, sums * gain], dim=4).permute(0, 4, 1, 2, 3)


def _block_sums(pixels: torch.Tensor) -> torch.Tensor:
    """Of 2x2 pixels, channels last. On a CPU this is several times as fast as pooling three channels."""
    lines = pixels[:, :, :-1:2] + pixels[:, :, 1::2]
    pairs = lines[:, :, :, : lines.shape[3] // 2 * 2].unflatten(3, (-1, 2)).flatten(4)
    return pairs @ torch.eye(3, device=pixels.device).repeat(2, 1)


def _flow(grey: torch.Tensor) -> torch.Tensor:
    """From (B, T, H, W) to (B, T, H, W, 2), less each field's median and on a square-root scale."""
    grey = grey / (grey[..., ::2, ::2].std(dim=(2, 3), keepdim=True).mean(dim=1, keepdim=True) + 0.3)
    before = torch.cat([grey[:, :1], grey[:, :-1]], dim=1)
    change, middle = grey - before, (grey + before) / 4
    right = functional.pad(middle[..., 2:] - middle[..., :-2], (1, 1))
    down = functional.pad(middle[..., 2:, :] - middle[..., :-2, :], (0, 0, 1, 1))
    rows, columns = (_blur(size, PIXELS, grey.device) for size in grey.shape[2:])
    xx, xy, yy, xt, yt = (
        rows @ (one * other) @ columns
        for one, other in ((right, right), (right, down), (down, down), (right, change), (down, change))
    )
    xx, yy = xx + DOUBT, yy + DOUBT
    flow = torch.stack([xy * yt - yy * xt, xy * xt - xx * yt]) / (xx * yy - xy * xy)
    flow = (_blur(grey.shape[1], FRAMES, grey.device) @ flow.flatten(3)).view(flow.shape)
    sampled = flow[..., 1::4, 1::4].flatten(3)
    flow = flow - sampled.sort().values[..., sampled.shape[3] // 2, None, None]
    return (2 * flow * (flow.abs() + 0.01).rsqrt()).permute(1, 2, 3, 4, 0)


def _blur(size: int, spread: float, device: torch.device) -> torch.Tensor:
    """A Gaussian as a matrix. A product with it is far faster on a CPU than a one-channel convolution."""
    places = torch.arange(size, device=device)
    weights = torch.exp(-0.5 * ((places[:, None] - places) / spread).square().clamp(max=30))
    return weights / weights[size // 2].sum()
