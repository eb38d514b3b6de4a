"""Views for networks. Each is stored as bytes (T, C, H, W), and a model gets floats (C, T, H, W)."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch.nn import functional

from actionbench.datamodules.video import motion
from actionbench.datamodules.video.clip import Clip, VideoView

# Flow faster than this many frame sizes per second is clipped.
FASTEST_FLOW = 4.0


@dataclass(frozen=True)
class PixelView(VideoView):
    """Evaluation sees the whole clip and the whole frame. Training sees a random window of both."""

    smallest_crop: float = field(default=0.7, compare=False)  # As a share of each side.

    def prepare(self, batch: torch.Tensor) -> torch.Tensor:
        whole = torch.ones(len(batch), 3)
        return self.scale(self._window(batch, whole, 0 * whole))

    def augment(self, batch: torch.Tensor, generator: torch.Generator, mirror: bool) -> torch.Tensor:
        draws = torch.rand(len(batch), 7, generator=generator)
        smallest = torch.tensor([self.smallest_crop, self.smallest_crop, self.frames / self.sampled_frames])
        extent = smallest + (1 - smallest) * draws[:, :3]
        centre = (1 - extent) * (2 * draws[:, 3:6] - 1)
        direction = torch.where((draws[:, 6] < 0.5) & mirror, -1.0, 1.0)
        extent[:, 0] *= direction
        return self.vary(self._window(batch, extent, centre), direction.to(batch.device), generator)

    def scale(self, pixels: torch.Tensor) -> torch.Tensor:
        """Bring stored values to about unit spread, in place."""
        return pixels.mul_(1 / 32)

    def vary(self, pixels: torch.Tensor, direction: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
        """Scale, with the changes of value that suit this view. Mirrored samples have direction -1."""
        return self.scale(pixels)

    def _window(self, batch: torch.Tensor, extent: torch.Tensor, centre: torch.Tensor) -> torch.Tensor:
        """Resample each sample's own window. Its columns are x, y and time, on axes from -1 to 1."""
        count, stored, channels = batch.shape[:3]
        extent, centre = extent.to(batch.device), centre.to(batch.device)

        def positions(axis: int, steps: int) -> torch.Tensor:
            middles = (2 * torch.arange(steps, device=batch.device) + 1) / steps - 1
            return centre[:, axis, None] + extent[:, axis, None] * middles

        frames = ((positions(2, self.frames) + 1) * stored / 2).long().clamp(0, stored - 1)
        frames += stored * torch.arange(count, device=batch.device)[:, None]
        planes = batch.flatten(0, 1).index_select(0, frames.flatten()).view(count, -1, *batch.shape[3:])
        x, y = positions(0, self.size)[:, None, :], positions(1, self.size)[:, :, None]
        grid = torch.stack(torch.broadcast_tensors(x, y), dim=-1)
        planes = functional.grid_sample(planes.float(), grid, padding_mode="border", align_corners=False)
        return planes.unflatten(1, (self.frames, channels)).transpose(1, 2)


@dataclass(frozen=True)
class Frames(PixelView):
    """RGB, from -2 to 2."""

    colour_jitter: float = field(default=0.3, compare=False)

    def compute(self, clip: Clip) -> np.ndarray:
        return motion.resize(clip.frames, self.stored_size).transpose(0, 3, 1, 2)

    def scale(self, pixels: torch.Tensor) -> torch.Tensor:
        return pixels.mul_(1 / 64).sub_(2)

    def vary(self, pixels: torch.Tensor, direction: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
        draws = self.colour_jitter * (2 * torch.rand(len(pixels), 8, 1, 1, 1, generator=generator) - 1)
        contrast, brightness, tint, cast = draws.to(pixels.device).split([1, 1, 3, 3], dim=1)
        gain = (1 + contrast) * (1 + tint / 2)
        return pixels.mul_(gain / 64).add_(2 * brightness + cast - 2 * gain)


@dataclass(frozen=True)
class FrameDifferences(PixelView):
    """The change of grey level between frames, on a square-root scale."""

    def compute(self, clip: Clip) -> np.ndarray:
        return _compand(motion.differences(clip, self.stored_size) / 255)[:, None]


@dataclass(frozen=True)
class Flow(PixelView):
    """Optical flow, x then y, on a square-root scale."""

    def compute(self, clip: Clip) -> np.ndarray:
        return _compand(motion.optical_flow(clip, self.stored_size) / FASTEST_FLOW).transpose(0, 3, 1, 2)

    def vary(self, pixels: torch.Tensor, direction: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
        pixels[:, 0] *= direction.view(-1, 1, 1, 1)
        return self.scale(pixels)


def _compand(values: np.ndarray) -> np.ndarray:
    """Fit -1..1 into a byte, with fine steps for the small values that most motion has."""
    return np.rint(np.copysign(127 * np.sqrt(np.minimum(np.abs(values), 1)), values)).astype(np.int8)
