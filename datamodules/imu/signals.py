"""What wearable views are computed from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from actionbench.datamodules.imu.units import GRAVITY


@dataclass(frozen=True)
class Signals:
    """Evenly sampled, as (time, sensors, 3) in each sensor's own axes. A long gap is NaN.

    Attributes:
        acceleration: In m/s², with gravity.
        rotation: The rate of turn in rad/s. Zero in a dataset without gyroscopes.
        magnetic: In the file's unit, and NaN for a sensor without a magnetometer.
        rate: Steps a second.
        cut_from: For a segment, the whole recording and its steps there.
        repairs: For each kind of repair, the steps at which the reader made it.
    """

    acceleration: np.ndarray
    rotation: np.ndarray
    magnetic: np.ndarray
    rate: float
    cut_from: tuple[Signals, slice] | None = None
    repairs: Mapping[str, np.ndarray] = field(default_factory=dict)

    @property
    def duration(self) -> float:
        return len(self.rotation) / self.rate

    @cached_property
    def is_present(self) -> np.ndarray:
        return np.isfinite(self.acceleration + self.rotation).all(axis=(1, 2))

    def __getitem__(self, span: slice) -> Signals:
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
                run = slice(start, stop), sensor
                quaternions[run] = estimate(self.rotation[run], self.acceleration[run], self.magnetic[run], self.rate)
        return quaternions

    def in_world(self) -> Signals:
        """Without gravity, and with z up. Each sensor's heading at the start is taken out, since it is no action."""
        turned = Rotation.from_quat(self.orientation.reshape(-1, 4), scalar_first=True).as_matrix()
        w, z = self.orientation[0, :, 0], self.orientation[0, :, 3]
        back = Rotation.from_rotvec(np.outer(-2 * np.arctan2(z, w), [0, 0, 1])).as_matrix()
        matrices = back @ turned.reshape(*self.rotation.shape, 3)
        acceleration, rotation = (
            (matrices @ vectors[..., None])[..., 0] for vectors in (self.acceleration, self.rotation)
        )
        return replace(self, acceleration=acceleration - [0, 0, GRAVITY], rotation=rotation, cut_from=None)


def runs(flags: np.ndarray) -> np.ndarray:
    """The start and stop of each stretch of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
