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
            planes = _halved(clips.permute(0, 2, 3, 4, 1))
            gain = torch.full_like(planes[:1, :, :1, :1, :1], self.appearance)
            if self.training:
                gain = gain * (torch.rand_like(gain) >= self.appearance_dropout)
            stacked = torch.stack([*_flow(planes[3]), *planes[:3] * gain])
            return stacked.movedim(0, 4).contiguous().permute(0, 4, 1, 2, 3)


def _halved(pixels: torch.Tensor) -> torch.Tensor:
    """From (B, T, H, W, 3) to planes of red, green, blue and their sum, each the mean of 2x2 pixels.

    On a CPU this product is several times as fast as pooling three channels.
    """
    lines = pixels[:, :, :-1:2] + pixels[:, :, 1::2]
    pairs = lines[:, :, :, : lines.shape[3] // 2 * 2].unflatten(3, (-1, 2))
    mixes = functional.pad(torch.eye(3, device=pixels.device), (0, 0, 0, 1), value=1).repeat(1, 2) / 4
    return (mixes @ pairs.reshape(-1, 6).T).view(4, *pairs.shape[:4])


def _flow(grey: torch.Tensor) -> list[torch.Tensor]:
    """Its x and y for (B, T, H, W), less each field's median and on a square-root scale."""
    grey = grey / (grey[..., ::2, ::2].std(dim=(2, 3), keepdim=True).mean(dim=1, keepdim=True) + 0.3)
    before = torch.cat([grey[:, :1], grey[:, :-1]], dim=1)
    change, middle = grey - before, before.add_(grey).div_(4)
    right = functional.pad(middle[..., 2:] - middle[..., :-2], (1, 1))
    down = functional.pad(middle[..., 2:, :] - middle[..., :-2, :], (0, 0, 1, 1))
    rows, columns = (_blur(size, PIXELS, grey.device) for size in grey.shape[2:])
    xx, xy, yy, xt, yt = (
        rows @ (one * other) @ columns
        for one, other in ((right, right), (right, down), (down, down), (right, change), (down, change))
    )
    determinant = (xx.add_(DOUBT) * yy.add_(DOUBT)).addcmul_(xy, xy, value=-1)
    fields = (xy * yt).addcmul_(yy, xt, value=-1), (xy * xt).addcmul_(xx, yt, value=-1)
    return [_steadied(field.div_(determinant)) for field in fields]


def _steadied(flow: torch.Tensor) -> torch.Tensor:
    flow = (_blur(flow.shape[1], FRAMES, flow.device) @ flow.flatten(2)).view(flow.shape)
    sampled = flow[..., 1::4, 1::4].flatten(2)
    lower_half = sampled.topk(sampled.shape[2] // 2 + 1, largest=False, sorted=False).values
    flow = flow.sub_(lower_half.amax(dim=2)[..., None, None])
    return flow.abs().add_(0.01).rsqrt_().mul_(flow).mul_(2)


def _blur(size: int, spread: float, device: torch.device) -> torch.Tensor:
    """A Gaussian as a matrix. A product with it is far faster on a CPU than a one-channel convolution."""
    places = torch.arange(size, device=device)
    weights = torch.exp(-0.5 * ((places[:, None] - places) / spread).square().clamp(max=30))
    return weights / weights[size // 2].sum()
