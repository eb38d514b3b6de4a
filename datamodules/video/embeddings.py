"""What a frozen image or video model sees in a clip's frames."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol

import cv2
import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d

from actionbench.datamodules.base.view import MOST_COPIES, Backbone, Copies
from actionbench.datamodules.files.digests import digest
from actionbench.datamodules.video import focus, motion
from actionbench.datamodules.video.clip import Clip, VideoView

# Motion is measured on as many frames as the other views take by default, so that they share the work.
MOTION_FRAMES = VideoView.frames + VideoView.frames // 4
SMALLEST_CROP = 0.7


class Encoder(Protocol):
    @property
    def weights(self) -> dict[str, str]: ...

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From RGB bytes (N, size, size, 3) to a summary (N, D) and a map of features (N, H, W, D)."""


@dataclass(frozen=True, kw_only=True)
class Embeddings(Copies, VideoView):
    """Per frame, the encoder's summary and the mean of its map where the frame moves: (features, time).

    Attributes:
        encoder: Such as a FrozenEncoder. One that has `reads_clips` gets all of a clip's frames at once, in order.
        copies: How many versions are encoded. The second is mirrored, and later ones also have a fixed crop.
        crop_first: As in VideoView, but on by default.
        pooling: For an estimator: the `mean` over time, or the `trend` from start to end. By default, time is kept.
    """

    encoder: Encoder
    copies: int = 1
    crop_first: bool = True
    pooling: Literal["mean", "trend"] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (
            not isinstance(self.copies, int)
            or not 1 <= self.copies <= MOST_COPIES
            or self.pooling not in ("mean", "trend", None)
        ):
            raise ValueError(f"copies is a whole number from 1 to {MOST_COPIES}, and pooling is mean, trend or null")

    @property
    def weights(self) -> dict[str, str]:
        return self.encoder.weights

    @property
    def facts(self) -> dict[str, Any]:
        """Text can be matched with the mean of the summaries."""
        is_matchable = self.pooling == "mean" and getattr(self.encoder, "reads_text", False)
        return {"text_encoder": self.encoder} if is_matchable else {}

    def backbone(self) -> Backbone | None:
        if not (cost := getattr(self.encoder, "cost", None)):  # A user's own encoder need not know it.
            return None
        parameters, flops = cost(self.frames, self.size)
        return Backbone(digest(self.weights), parameters, flops * self.copies)

    @cached_property
    def key(self) -> str:
        return digest(super().key, self.weights)

    @property
    def sampled_frames(self) -> int:
        return max(self.frames, MOTION_FRAMES)

    def compute(self, clip: Clip) -> np.ndarray:
        chosen = ((np.arange(self.frames) + 0.5) * len(clip.frames) / self.frames).astype(int)
        repeats, reads_clips = np.arange(self.frames), getattr(self.encoder, "reads_clips", False)
        if not reads_clips:  # A short clip repeats frames, which an image model encodes once.
            _, first, repeats = np.unique(clip.times[chosen], return_index=True, return_inverse=True)
            chosen = chosen[first]
        moving = gaussian_filter1d(clip.shared(focus.activity), len(clip.frames) / 13, axis=0)
        images = focus.framed(clip.frames, clip, self.size, self.focus, chosen, steady=reads_clips)
        moving = focus.framed(moving, clip, focus.GRID, self.focus, chosen, steady=reads_clips)
        copies = ((_copy(images, copy), _copy(moving, copy)) for copy in range(self.copies))
        return np.stack([self._encode(*copy, repeats) for copy in copies])

    def finish(self, chosen: torch.Tensor) -> torch.Tensor:
        if not self.pooling:
            return chosen
        ramp = torch.linspace(-1, 1, self.frames, device=chosen.device) if self.pooling == "trend" else 1
        return (chosen * ramp).mean(dim=2)

    def _encode(self, images: np.ndarray, moving: np.ndarray, repeats: np.ndarray) -> np.ndarray:
        summaries, maps = self.encoder(images)
        cells = [cv2.resize(one, maps.shape[2:0:-1], interpolation=cv2.INTER_AREA) for one in moving]
        weights = np.stack(cells) + np.float32(1e-9)
        pooled = np.einsum("nhw,nhwd->nd", weights / weights.sum(axis=(1, 2), keepdims=True), maps)
        return np.hstack([summaries, pooled])[repeats].T


@dataclass(frozen=True, kw_only=True)
class Tokens(Embeddings):
    """What a transformer's frozen blocks make of the frames, for its last ones to train on: (frames, tokens, features).

    Attributes:
        encoder: One with `tokens(images)`, such as FrozenBlocks.
    """

    encoder: Any

    def finish(self, chosen: torch.Tensor) -> torch.Tensor:
        return chosen.float()

    def _encode(self, images: np.ndarray, moving: np.ndarray, repeats: np.ndarray) -> np.ndarray:
        tokens = self.encoder.tokens(images)
        return tokens if self.encoder.reads_clips else tokens[repeats]


def _copy(images: np.ndarray, number: int) -> np.ndarray:
    if number > 1:
        size, rng = images.shape[1], np.random.default_rng(number)
        sides = rng.uniform(SMALLEST_CROP, 1, 2)
        (top, left), (height, width) = (size * (1 - sides) * rng.random(2)).astype(int), (size * sides).astype(int)
        images = motion.resize(images[:, top : top + height, left : left + width], size)
    return np.ascontiguousarray(images[:, :, ::-1] if number % 2 else images)
