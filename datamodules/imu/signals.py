"""What wearable views are computed from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from actionbench.datamodules.imu.units import GRAVITY


@dataclass(frozen=True)
class Signals:
    """Evenly sampled, as (time, sensors, 3) in each sensor's own axes. A long gap is NaN."""

    acceleration: np.ndarray  # m/s², with gravity.
    rotation: np.ndarray  # rad/s
    magnetic: np.ndarray  # In any unit, and NaN for a sensor without a magnetometer.
    rate: float
    cut_from: "tuple[Signals, slice] | None" = None
    repairs: Mapping[str, np.ndarray] = field(default_factory=dict)  # The steps at which the reader made each kind.

    @property
    def duration(self) -> float:
        return len(self.rotation) / self.rate

    @cached_property
    def is_present(self) -> np.ndarray:
        return np.isfinite(self.acceleration + self.rotation).all(axis=(1, 2))

    def __getitem__(self, span: slice) -> "Signals":
        start, stop, _ = span.indices(len(self.rotation))
        repairs = {kind: steps[(start <= steps) & (steps < stop)] - start for kind, steps in self.repairs.items()}
        vectors = self.acceleration[span], self.rotation[span], self.magnetic[span]
        return Signals(*vectors, self.rate, (self, span), repairs)

    @cached_property
    def orientation(self) -> np.ndarray:
        """Quaternions (time, sensors, 4), w first. A segment's come from its whole recording."""
        from actionbench.datamodules.imu.orientation import estimate  # Slow to import.

        if self.cut_from:
            return self.cut_from[0].orientation[self.cut_from[1]]
        quaternions = np.full((*self.rotation.shape[:2], 4), np.nan)
        for start, stop in runs(self.is_present):
            for sensor in range(self.rotation.shape[1]):
                own = slice(start, stop), sensor
                quaternions[own] = estimate(self.rotation[own], self.acceleration[own], self.magnetic[own], self.rate)
        return quaternions

    def in_world(self) -> "Signals":
        """Without gravity, and with z up. Each sensor's heading at the start is taken out, since it is no action."""
        turned = Rotation.from_quat(self.orientation.reshape(-1, 4), scalar_first=True).as_matrix()
        w, z = self.orientation[0, :, 0], self.orientation[0, :, 3]
        back = Rotation.from_rotvec(np.outer(-2 * np.arctan2(z, w), [0, 0, 1])).as_matrix()
        matrices = back @ turned.reshape(*self.rotation.shape, 3)
        acceleration, rotation = ((matrices @ own[..., None])[..., 0] for own in (self.acceleration, self.rotation))
        return replace(self, acceleration=acceleration - [0, 0, GRAVITY], rotation=rotation, cut_from=None)


def runs(flags: np.ndarray) -> np.ndarray:
    """The start and stop of each stretch of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
