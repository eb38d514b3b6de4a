"""Views for networks. Each is stored as bytes (T, H, W, C), and a model gets floats (C, T, H, W)."""

from dataclasses import dataclass, field

import numpy as np
import torch

from actionbench.datamodules.video import focus
from actionbench.datamodules.video.clip import Clip, VideoView
from actionbench.datamodules.view import beside

# Flow faster than this many frame sizes per second is clipped.
FASTEST_FLOW = 4.0

# A gain and an offset for each sample and channel.
Levels = tuple[torch.Tensor, torch.Tensor]


@dataclass(frozen=True)
class PixelView(VideoView):
    """Evaluation sees the whole clip and the whole frame. Training sees a random window of both."""

    smallest_crop: float = field(default=0.7, compare=False)  # As a share of each side.

    def prepare(self, batch: torch.Tensor) -> torch.Tensor:
        return self._centred(batch, 1.0, 1.0)

    def variants(self, batch: torch.Tensor, mirror: bool) -> list[torch.Tensor]:
        """The whole, and the middle at training's usual scale."""
        shares = dict.fromkeys([1.0, (1 + self.smallest_crop) / 2])
        return [self._centred(batch, share, side) for share in shares for side in ((1.0, -1.0) if mirror else (1.0,))]

    def augment(self, batch: torch.Tensor, generator: torch.Generator, mirror: bool) -> torch.Tensor:
        draws = torch.rand(len(batch), 7, generator=generator)
        smallest = torch.tensor([self.frames / self.sampled_frames, self.smallest_crop, self.smallest_crop])
        extent = smallest + (1 - smallest) * draws[:, :3]
        centre = (1 - extent) * (2 * draws[:, 3:6] - 1)
        direction = torch.where((draws[:, 6] < 0.5) & mirror, -1.0, 1.0)
        extent[:, 2] *= direction
        levels = self.vary(self.levels(direction, batch.shape[-1]), generator)
        return _levelled(self._window(batch, extent, centre), *levels)

    def levels(self, direction: torch.Tensor, channels: int) -> Levels:
        """What brings stored values to about unit spread. Mirrored samples have the direction -1."""
        return torch.full((len(direction), channels), 1 / 32), torch.zeros(len(direction), channels)

    def vary(self, levels: Levels, generator: torch.Generator) -> Levels:
        """The changes of value that suit this view in training."""
        return levels

    def _centred(self, batch: torch.Tensor, share: float, direction: float) -> torch.Tensor:
        extent = torch.tensor([[1.0, share, share * direction]]).expand(len(batch), 3)
        levels = self.levels(extent[:, 2].sign(), batch.shape[-1])
        return _levelled(self._window(batch, extent, 0 * extent), *levels)

    def _window(self, batch: torch.Tensor, extent: torch.Tensor, centre: torch.Tensor) -> torch.Tensor:
        """Pick the nearest bytes for each sample's own window, given on axes from -1 to 1 for time, y and x.

        On a CPU that is three times as fast as interpolating, and the stored margin keeps it smooth enough.
        """
        count, frames, height, width, channels = batch.shape

        def nearest(axis: int, steps: int) -> torch.Tensor:
            middles = (2 * torch.arange(steps) + 1) / steps - 1
            stored = batch.shape[1 + axis]
            positions = (centre[:, axis, None] + extent[:, axis, None] * middles + 1) * stored / 2
            return beside(batch, positions.long().clamp(0, stored - 1))

        moments = nearest(0, self.frames) + frames * torch.arange(count, device=batch.device)[:, None]
        rows = moments[:, :, None] * height + nearest(1, self.size)[:, None]
        columns = nearest(2, self.size)[:, :, None] * channels + torch.arange(channels, device=batch.device)
        lines = batch.reshape(-1, width * channels).index_select(0, rows.flatten()).view(count, -1, width * channels)
        picked = lines.gather(2, columns.view(count, 1, -1).expand(-1, lines.shape[1], -1))
        return picked.view(count, self.frames, self.size, self.size, channels)


@dataclass(frozen=True)
class Frames(PixelView):
    """RGB, from -2 to 2."""

    colour_jitter: float = field(default=0.3, compare=False)

    def compute(self, clip: Clip) -> np.ndarray:
        return focus.steady_frames(clip, self.stored_size, self.focus)

    def levels(self, direction: torch.Tensor, channels: int) -> Levels:
        return torch.full((len(direction), channels), 1 / 64), torch.full((len(direction), channels), -2.0)

    def vary(self, levels: Levels, generator: torch.Generator) -> Levels:
        draws = self.colour_jitter * (2 * torch.rand(len(levels[0]), 8, generator=generator) - 1)
        contrast, brightness, tint, cast = draws.split([1, 1, 3, 3], dim=1)
        stretch = (1 + contrast) * (1 + tint / 2)
        return levels[0] * stretch, levels[1] * stretch + 2 * brightness + cast


@dataclass(frozen=True)
class FrameDifferences(PixelView):
    """The change of grey level between frames, on a square-root scale."""

    def compute(self, clip: Clip) -> np.ndarray:
        return _compand(focus.differences(clip, self.stored_size, self.focus) / 255)[..., None]


@dataclass(frozen=True)
class Flow(PixelView):
    """Optical flow, x then y, on a square-root scale."""

    def compute(self, clip: Clip) -> np.ndarray:
        return _compand(focus.flow(clip, self.stored_size, self.focus) / FASTEST_FLOW)

    def levels(self, direction: torch.Tensor, channels: int) -> Levels:
        gain, offset = super().levels(direction, channels)
        return gain * torch.stack([direction, direction.abs()], dim=1), offset


def _levelled(pixels: torch.Tensor, gain: torch.Tensor, offset: torch.Tensor) -> torch.Tensor:
    """Floats (B, C, T, H, W) that are still channels-last in memory. Whole lines at a time vectorise best."""
    gain, offset = (beside(pixels, level.repeat(1, pixels.shape[3])[:, None, None]) for level in (gain, offset))
    lines = pixels.flatten(3).to(torch.float32, copy=True)
    return torch.addcmul(offset, lines, gain, out=lines).view(pixels.shape).permute(0, 4, 1, 2, 3)


def _compand(values: np.ndarray) -> np.ndarray:
    """Fit -1..1 into a byte, with fine steps for the small values that most motion has."""
    return np.rint(np.copysign(127 * np.sqrt(np.minimum(np.abs(values), 1)), values)).astype(np.int8)
