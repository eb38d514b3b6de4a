"""Views for networks. Each is stored as bytes (T, H, W, C), and a model gets floats (C, T, H, W)."""

from dataclasses import dataclass, field, replace
from itertools import cycle

import numpy as np
import torch

from actionbench.datamodules.base.view import to_device_of
from actionbench.datamodules.video import focus
from actionbench.datamodules.video.clip import Clip, VideoView
from actionbench.datamodules.video.sampling import WINDOWS, Sampling, window_times

# Flow faster than this many frame sizes per second is clipped.
FASTEST_FLOW = 4.0

# A gain and an offset for each sample and channel.
Levels = tuple[torch.Tensor, torch.Tensor]


@dataclass(frozen=True)
class PixelView(VideoView):
    """Evaluation sees the whole clip and the whole frame. Training sees a random window of both.

    Attributes:
        smallest_crop: The smallest training window, as a share of each side.
        interpolate: Resample with a Lanczos filter, in place of picking the nearest pixels.
    """

    smallest_crop: float = field(default=0.7, compare=False)
    interpolate: bool = field(default=False, compare=False, kw_only=True)

    def prepare(self, batch: torch.Tensor) -> torch.Tensor:
        return self._centred(batch, 1.0, 1.0)

    def variants(self, batch: torch.Tensor, mirror: bool) -> list[torch.Tensor]:
        """The whole, and the middle at training's usual scale."""
        return [self._centred(batch, *framing) for framing in self._framings(mirror)]

    def augment(self, batch: torch.Tensor, generator: torch.Generator, mirror: bool) -> torch.Tensor:
        draws = torch.rand(len(batch), 7, generator=generator)
        smallest = torch.tensor(self.smallest_crop)
        extent = smallest + (1 - smallest) * draws[:, :3]
        centre = (1 - extent) * (2 * draws[:, 3:6] - 1)
        extent[:, 0], centre[:, 0] = self._drawn_time(draws[:, 0], draws[:, 3])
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

    def _framings(self, mirror: bool) -> list[tuple[float, float]]:
        shares = dict.fromkeys([1.0, (1 + self.smallest_crop) / 2])
        return [(share, side) for share in shares for side in ((1.0, -1.0) if mirror else (1.0,))]

    def _drawn_time(self, length: torch.Tensor, place: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The extent and centre of a training window in time, from two draws between 0 and 1."""
        shortest = torch.tensor(self.frames / self.sampled_frames)
        extent = shortest + (1 - shortest) * length
        return extent, (1 - extent) * (2 * place - 1)

    def _centred(self, batch: torch.Tensor, share: float, direction: float) -> torch.Tensor:
        extent = torch.tensor([[1.0, share, share * direction]]).expand(len(batch), 3)
        levels = self.levels(extent[:, 2].sign(), batch.shape[-1])
        return _levelled(self._window(batch, extent, 0 * extent), *levels)

    def _window(self, batch: torch.Tensor, extent: torch.Tensor, centre: torch.Tensor) -> torch.Tensor:
        """Pick the nearest bytes for each sample's own window, given on axes from -1 to 1 for time, y and x.

        On a CPU that is three times as fast as interpolating, and smooth enough for a network trained from scratch.
        """
        count, frames, height, width, channels = batch.shape

        def positions(axis: int, steps: int) -> torch.Tensor:
            middles = (2 * torch.arange(steps) + 1) / steps - 1
            return (centre[:, axis, None] + extent[:, axis, None] * middles + 1) * batch.shape[1 + axis] / 2

        def nearest(axis: int, steps: int) -> torch.Tensor:
            return to_device_of(batch, positions(axis, steps).long().clamp(0, batch.shape[1 + axis] - 1))

        moments = nearest(0, self.frames) + frames * torch.arange(count, device=batch.device)[:, None]
        if self.interpolate:
            return _resampled(batch.flatten(0, 1)[moments], positions(1, self.size), positions(2, self.size))
        rows = moments[:, :, None] * height + nearest(1, self.size)[:, None]
        columns = nearest(2, self.size)[:, :, None] * channels + torch.arange(channels, device=batch.device)
        lines = batch.reshape(-1, width * channels).index_select(0, rows.flatten()).view(count, -1, width * channels)
        picked = lines.gather(2, columns.view(count, 1, -1).expand(-1, lines.shape[1], -1))
        return picked.view(count, self.frames, self.size, self.size, channels)


@dataclass(frozen=True)
class Frames(PixelView):
    """RGB, from -2 to 2: (3, frames, size, size).

    Attributes:
        colour_jitter: How far training changes contrast, brightness and colour. 0 changes nothing.
        fps: Frames a second. With it, several windows in time are stored one after another. Training draws one, and
            testing averages them. By default, the frames are spread over the clip.
    """

    colour_jitter: float = field(default=0.3, compare=False)
    fps: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fps is not None and not (isinstance(self.fps, int | float) and 0 < self.fps <= 1000):
            raise ValueError(f"fps is a number above 0 and up to 1000, or null, not {self.fps!r}")

    @property
    def sampled_frames(self) -> int:
        return WINDOWS * self.frames if self.fps else super().sampled_frames

    @property
    def request(self) -> Sampling:
        return replace(super().request, fps=self.fps)

    def compute(self, clip: Clip) -> np.ndarray:
        parts = [clip]
        if self.fps:
            times = window_times(clip.duration, self.sampled_frames, self.fps)
            windows = times.argsort(axis=None).argsort().reshape(times.shape)
            parts = [replace(clip, frames=clip.frames[window], times=clip.times[window]) for window in windows]
        framed = [focus.framed(part.frames, part, self.stored_size, self.focus, steady=True) for part in parts]
        return np.concatenate(framed)

    def prepare(self, batch: torch.Tensor) -> torch.Tensor:
        return super().prepare(batch[:, : self.frames] if self.fps else batch)

    def variants(self, batch: torch.Tensor, mirror: bool) -> list[torch.Tensor]:
        """Each window is seen in one of the usual variants."""
        if not self.fps:
            return super().variants(batch, mirror)
        framings = zip(batch.chunk(WINDOWS, dim=1), cycle(self._framings(mirror)))
        return [self._centred(window, *framing) for window, framing in framings]

    def _drawn_time(self, length: torch.Tensor, place: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        if not self.fps:
            return super()._drawn_time(length, place)
        return torch.full_like(length, 1 / WINDOWS), (2 * (place * WINDOWS).floor() + 1) / WINDOWS - 1

    def levels(self, direction: torch.Tensor, channels: int) -> Levels:
        return torch.full((len(direction), channels), 1 / 64), torch.full((len(direction), channels), -2.0)

    def vary(self, levels: Levels, generator: torch.Generator) -> Levels:
        draws = self.colour_jitter * (2 * torch.rand(len(levels[0]), 8, generator=generator) - 1)
        contrast, brightness, tint, cast = draws.split([1, 1, 3, 3], dim=1)
        stretch = (1 + contrast) * (1 + tint / 2)
        return levels[0] * stretch, levels[1] * stretch + 2 * brightness + cast


@dataclass(frozen=True)
class FrameDifferences(PixelView):
    """The change of grey level between frames, on a square-root scale: (1, frames, size, size)."""

    def compute(self, clip: Clip) -> np.ndarray:
        return _compand(focus.differences(clip, self.stored_size, self.focus) / 255)[..., None]


@dataclass(frozen=True)
class Flow(PixelView):
    """Optical flow, x then y, on a square-root scale: (2, frames, size, size)."""

    def compute(self, clip: Clip) -> np.ndarray:
        return _compand(focus.flow(clip, self.stored_size, self.focus) / FASTEST_FLOW)

    def levels(self, direction: torch.Tensor, channels: int) -> Levels:
        gain, offset = super().levels(direction, channels)
        return gain * torch.stack([direction, direction.abs()], dim=1), offset


def _resampled(clips: torch.Tensor, rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
    """(B, T, H, W, C) at each sample's own positions, counted in pixels from the edge, with a Lanczos filter."""

    def weights(positions: torch.Tensor, size: int) -> torch.Tensor:
        distances = positions[:, :, None] - (torch.arange(size) + 0.5)
        kernel = distances.sinc() * (distances / 2).sinc() * (distances.abs() < 2)
        return to_device_of(clips, kernel / kernel.sum(dim=2, keepdim=True))

    lines = torch.einsum("byh,bthwc->btywc", weights(rows, clips.shape[2]), clips.float())
    pixels = torch.einsum("bxw,btywc->btyxc", weights(columns, clips.shape[3]), lines)
    return pixels.clamp(torch.iinfo(clips.dtype).min, torch.iinfo(clips.dtype).max).contiguous()


def _levelled(pixels: torch.Tensor, gain: torch.Tensor, offset: torch.Tensor) -> torch.Tensor:
    """Floats (B, C, T, H, W) that are still channels-last in memory. Whole lines at a time vectorise best."""
    gain, offset = (to_device_of(pixels, level.repeat(1, pixels.shape[3])[:, None, None]) for level in (gain, offset))
    lines = pixels.flatten(3).to(torch.float32, copy=True)
    return torch.addcmul(offset, lines, gain, out=lines).view(pixels.shape).permute(0, 4, 1, 2, 3)


def _compand(values: np.ndarray) -> np.ndarray:
    """Fit -1..1 into a byte, with fine steps for the small values that most motion has."""
    return np.rint(np.copysign(127 * np.sqrt(np.minimum(np.abs(values), 1)), values)).astype(np.int8)
