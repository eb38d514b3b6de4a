"""Signals for networks, and the paper's 32 features for estimators."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from actionbench.datamodules.base.sequences import Warped, resample, rotations
from actionbench.datamodules.base.view import to_device_of
from actionbench.datamodules.imu.reader import GYROSCOPE, WITH_GRAVITY, ImuView
from actionbench.datamodules.imu.signals import Signals
from actionbench.datamodules.imu.units import GRAVITY

# A sensor's limb shows in its name.
LIMB_WORDS = {"upper": "arm|wrist|hand|elbow|shoulder", "lower": "leg|thigh|calf|shank|shin|knee|ankle|foot"}


@dataclass(frozen=True, kw_only=True)
class Sensed(ImuView):
    """Reads the acceleration and rotation of all sensors, or of one limb's.

    Attributes:
        limb: Read only the sensors whose names show that limb. By default, all.
        frame: `sensor` for each sensor's own axes, or `world` for upright and without gravity.
        turn: How far augmentation turns each sensor on its limb, in radians about each axis.
        stretch: The most that augmentation scales a signal about its mean, as a share.
    """

    limb: Literal["upper", "lower"] | None = None
    frame: Literal["sensor", "world"] = "sensor"
    turn: float = 0.25
    stretch: float = 0.2

    @property
    def needs(self) -> set[str]:
        return {GYROSCOPE, WITH_GRAVITY} if self.frame == "world" else set()

    @cached_property
    def chosen(self) -> list[int]:
        if self.frame not in ("sensor", "world") or self.limb not in (*LIMB_WORDS, None):
            raise ValueError("frame is sensor or world, and limb is upper, lower or null")
        words = LIMB_WORDS[self.limb] if self.limb else ""
        if not (chosen := [i for i, name in enumerate(self.reader.sensors) if re.search(words, name.casefold())]):
            raise ValueError(f"no name in dataset.sensors holds a word for the {self.limb} limb: {words}")
        return chosen

    def vectors(self, signals: Signals) -> np.ndarray:
        """(time, sensors, 2, 3): acceleration in g, then rotation in rad/s."""
        signals = signals.in_world() if self.frame == "world" else signals
        return np.stack([signals.acceleration / GRAVITY, signals.rotation], axis=2)[:, self.chosen]


@dataclass(frozen=True, kw_only=True)
class Series(Warped, Sensed):
    """(channels, time): per sensor, three axes and the magnitude, of acceleration and then of rotation."""

    draws: ClassVar[int] = 5

    def compute(self, signals: Signals) -> np.ndarray:
        return resample(self.vectors(signals), self.stored_frames).astype(np.float32)

    def vary(self, batch: torch.Tensor, draws: torch.Tensor) -> torch.Tensor:
        # Each sensor takes the sample's angles in another order, so that they do not all slip alike.
        angles = torch.stack([draws[:, :3].roll(sensor, 1) for sensor in range(batch.shape[2])], dim=1)
        matrices = to_device_of(batch, rotations(self.turn * angles)[:, None])
        gains = to_device_of(batch, 1 + self.stretch * draws[:, None, None, 3:, None])
        usual = batch.mean(dim=1, keepdim=True)
        return (usual + gains * (batch - usual)) @ matrices

    def finish(self, batch: torch.Tensor) -> torch.Tensor:
        return torch.cat([batch, batch.norm(dim=4, keepdim=True)], dim=4).flatten(2).transpose(1, 2)


@dataclass(frozen=True, kw_only=True)
class Features(Sensed):
    """32 per sensor, as `describe` gives them.

    Attributes:
        copies: How many versions are stored. Those after the first are turned, stretched and paced by fixed amounts.
    """

    copies: int = 1

    def compute(self, signals: Signals) -> np.ndarray:
        vectors = self.vectors(signals)
        usual, described = vectors.mean(axis=0), [describe(vectors, signals.rate)]
        for matrices, gains, pace in self._changes:
            described.append(describe((usual + gains * (vectors - usual)) @ matrices, signals.rate * pace))
        return np.stack(described).astype(np.float32)

    def prepare(self, batch: torch.Tensor) -> torch.Tensor:
        return batch[:, 0]

    def variants(self, batch: torch.Tensor, mirror: bool) -> list[torch.Tensor]:
        return list(batch.unbind(1))

    @cached_property
    def _changes(self) -> list[tuple[np.ndarray, np.ndarray, float]]:
        draws = np.random.default_rng(0).uniform(-1, 1, (self.copies - 1, len(self.chosen), 6))
        return [
            (
                Rotation.from_rotvec(self.turn * draw[:, :3]).as_matrix(),
                1 + self.stretch * draw[:, 3:5, None],
                1 + self.stretch * draw[0, 5] / 2,
            )
            for draw in draws
        ]


def describe(vectors: np.ndarray, rate: float) -> np.ndarray:
    """Per sensor, in the paper's order: eight channels' means, their variances, then each one's largest spectral peak
    as a height and a frequency. The height is an amplitude, so that it does not grow with the sample's length."""
    channels = np.concatenate([vectors, np.linalg.norm(vectors, axis=3, keepdims=True)], axis=3)
    channels = channels.reshape(len(channels), -1, 8)
    spectrum = 2 * np.abs(np.fft.rfft(channels - channels.mean(axis=0), axis=0)) / len(channels)
    peaks = np.stack([spectrum.max(axis=0), spectrum.argmax(axis=0) * rate / len(channels)], axis=2)
    return np.hstack([channels.mean(axis=0), channels.var(axis=0), peaks.reshape(-1, 16)]).ravel()
