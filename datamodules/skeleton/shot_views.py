"""A shot's joint angles, as in "Basketball fixed-point shooting hit prediction based on human pose estimation"."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from actionbench.datamodules.base.sequences import fill_gaps
from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.poses import Poses
from actionbench.datamodules.skeleton.reader import PoseView
from actionbench.datamodules.skeleton.release import until_release
from actionbench.datamodules.skeleton.repair import without_jumps

# Each is the angle at the middle joint, on the shooting side but for the guide elbow. A straight limb has 180 degrees.
ANGLES = {
    "shooting_elbow": ("shoulder", "elbow", "wrist"),
    "guide_elbow": ("shoulder", "elbow", "wrist"),
    "upper_arm_to_trunk": ("elbow", "shoulder", "hip"),
    "trunk_to_thigh": ("shoulder", "hip", "knee"),
    "knee": ("hip", "knee", "ankle"),
    "ankle": ("knee", "ankle", "toe"),
}
FEATURES = (*ANGLES, "arm_acceleration")
TOES = ("toe", "big_toe", "foot", "foot_index")
PUSH_SECONDS, WINDUP_SECONDS = 0.25, 1.0
STEPS_PER_SECOND = 30


def corners(layout: Layout, hand: int) -> dict[str, list[int]]:
    """The three joints of each angle that the layout can give."""
    toes = next((layout.pair(name) for name in TOES if layout.pair(name)), [])
    found = {}
    for name, joints in ANGLES.items():
        pairs = [toes if joint == "toe" else layout.pair(joint) for joint in joints]
        if all(len(pair) == 2 for pair in pairs):
            found[name] = [pair[1 - hand if name == "guide_elbow" else hand] for pair in pairs]
    return found


def angle(joints: np.ndarray) -> np.ndarray:
    """Degrees at the middle one of three joints (..., 3, coordinates)."""
    one, other = (joints[..., end, :] - joints[..., 1, :] for end in (0, 2))
    lengths = np.linalg.norm(one, axis=-1) * np.linalg.norm(other, axis=-1)
    return np.degrees(np.arccos(((one * other).sum(axis=-1) / np.where(lengths, lengths, np.nan)).clip(-1, 1)))


@dataclass(frozen=True, kw_only=True)
class ShotView(PoseView):
    """Sees nothing after the key frame. Nothing in it changes with the camera's angle, the scale or the hand.

    Attributes:
        without: The names in FEATURES to leave out.
        repair: Treat joints that jump implausibly as missing.
    """

    without: Sequence[str] = ()
    repair: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "without", tuple(self.without))
        if not set(self.without) <= set(FEATURES):
            raise ValueError(f"without lists some of {', '.join(FEATURES)}")

    @cached_property
    def names(self) -> list[str]:
        given = [*corners(self.reader.layout, 0), "arm_acceleration"]
        return [name for name in given if name not in self.without]

    @property
    def remark(self) -> str:
        lacking = [name for name in ANGLES if name not in corners(self.reader.layout, 0)]
        return f"The layout cannot give these features, which are dropped: {', '.join(lacking)}." * bool(lacking)

    def motion(self, poses: Poses) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
        """Over the last WINDUP_SECONDS, evenly: each feature, the hand's velocity, and the trunk's direction.

        Lengths are in trunks. A feature whose joints are never seen is NaN.
        """
        layout = self.reader.layout
        shot = until_release(poses, layout)
        joints, hand = shot.joints[0].astype(float), shot.hand or 0
        shoulder, wrist, hip = (layout.pair(name)[hand] for name in ("shoulder", "wrist", "hip"))
        filled = fill_gaps(joints)
        length = np.median(np.linalg.norm(filled[:, shoulder] - filled[:, hip], axis=1))
        if self.repair:
            filled = fill_gaps(without_jumps(joints, length / 2))
        count = max(2, round(WINDUP_SECONDS * shot.fps) + 1)
        filled = np.concatenate([filled[:1].repeat(count, axis=0), filled])[-count:]
        places = np.linspace(0, count - 1, round(WINDUP_SECONDS * STEPS_PER_SECOND) + 1)
        even = np.stack([np.interp(places, range(count), series) for series in filled.reshape(count, -1).T], axis=1)
        even = even.reshape(len(places), *filled.shape[1:]) / length

        velocity = np.gradient(even[:, wrist] - even[:, shoulder], axis=0) * STEPS_PER_SECOND
        series = {name: angle(even[:, triple]) for name, triple in corners(layout, hand).items()}
        series["arm_acceleration"] = np.linalg.norm(np.gradient(velocity, axis=0), axis=1) * STEPS_PER_SECOND
        return {name: series[name] for name in self.names}, velocity, even[-1, shoulder] - even[-1, hip]


@dataclass(frozen=True, kw_only=True)
class ShotFeatures(ShotView):
    """The paper's seven: six angles at the key frame, and the wrist's mean acceleration in the push before it.

    Attributes:
        rich: Add each feature's lowest value and when that was, and its fastest rise and when. Then the hand's top
            speed, when that was, and its direction against the trunk.
    """

    rich: bool = False

    def compute(self, poses: Poses) -> np.ndarray:
        series, velocity, trunk = self.motion(poses)
        push = round(PUSH_SECONDS * STEPS_PER_SECOND)
        features = [curve[-push:].mean() if name == "arm_acceleration" else curve[-1] for name, curve in series.items()]
        if self.rich:
            before = np.linspace(WINDUP_SECONDS, 0, len(velocity))
            for curve in series.values():
                rise = np.gradient(curve) * STEPS_PER_SECOND
                features += [curve.min(), before[curve.argmin()], rise.max(), before[rise.argmax()]]
            speed = np.linalg.norm(velocity, axis=1)
            fastest = len(speed) - 2 * push + speed[-2 * push :].argmax()
            features += [speed[fastest], before[fastest], angle(np.stack([velocity[fastest], 0 * trunk, trunk]))]
        return np.array(features, np.float32)


@dataclass(frozen=True, kw_only=True)
class ShotSeries(ShotView):
    """The same seven over the second before the key frame: (features, time). One that is never seen is zero."""

    def compute(self, poses: Poses) -> np.ndarray:
        return np.nan_to_num(np.stack(list(self.motion(poses)[0].values()))).astype(np.float32)
