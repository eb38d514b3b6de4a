"""A jointed player's motion, in metres: x to the player's right, y ahead, z up."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

# What the arms do in each class, and what the legs may do under that.
ACTIONS = {
    "catch": ("catch", ("stand", "walk", "run")),
    "dribble": ("dribble", ("stand",)),
    "pass": ("pass", ("stand", "walk", "run")),
    "rebound": ("rebound", ("jump", "stand")),
    "running_dribble": ("dribble", ("run",)),
    "shoot": ("shoot", ("jump", "stand")),
    "walking_dribble": ("dribble", ("walk",)),
}
# Strides a second, half a step's length, and how high the foot lifts.
GAITS = {"stand": (0, 0, 0), "jump": (0, 0, 0), "walk": (0.9, 0.25, 0.08), "run": (1.4, 0.4, 0.35)}
LIMB_JOINTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "foot")
JOINTS = ("pelvis", "neck", "head", *(f"{side}_{name}" for side in ("right", "left") for name in LIMB_JOINTS))
GRAVITY = np.array([0, 0, -9.81])
BALL_RADIUS = 0.12
ARM_BONE, LEG_BONE, TRUNK, PELVIS_HEIGHT = 0.31, 0.47, 0.55, 0.95

# Where the ball is held, from the base of the neck.
WAIST, CHEST, FOREHEAD, OVERHEAD = (0.05, 0.3, -0.45), (0, 0.28, -0.15), (0.05, 0.22, 0.3), (0.05, 0.15, 0.58)

Paths = tuple[np.ndarray, ...]  # Of the pelvis, neck, right hand, left hand and ball.


@dataclass(frozen=True)
class Style:
    """How one player moves."""

    stature: float
    tempo: float
    crouch: float
    leap: float
    left_handed: bool

    @staticmethod
    def draw(rng: np.random.Generator) -> Style:
        stature, tempo, crouch, leap = rng.uniform([0.9, 0.8, 0.08, 0.1], [1.1, 1.25, 0.25, 0.45])
        return Style(stature, tempo, crouch, leap, left_handed=rng.random() < 0.25)


@dataclass(frozen=True)
class Motion:
    joints: np.ndarray  # (T, len(JOINTS), 3)
    ball: np.ndarray  # (T, 3)


def perform(upper: str, lower: str, style: Style, rng: np.random.Generator, seconds: np.ndarray) -> Motion:
    """One take at the given times, with its key moment near the middle. The camera keeps pace with the gait."""
    time = (seconds - seconds.mean()) * style.tempo * rng.uniform(0.9, 1.1) + rng.uniform(-0.2, 0.2)
    # A rebound is a shot run backwards and a catch a pass, so no single frame tells them apart.
    script = {"dribble": _dribble, "pass": _pass, "catch": _pass, "shoot": _shoot, "rebound": _shoot}[upper]
    upper_style = style if lower == "jump" else replace(style, leap=0.0)
    pelvis, neck, *hands, ball = script(upper_style, rng, -time if upper in ("catch", "rebound") else time)
    joints = _limbs(pelvis, neck, hands, _steps(lower, rng, time))
    return Motion(handed(joints, style), ball * _scale(style))


def handed(joints: np.ndarray, style: Style) -> np.ndarray:
    """Scale a right-hander's joints to the player. A left-hander's are mirrored, and change sides."""
    right = list(range(3, 3 + len(LIMB_JOINTS)))
    order = [0, 1, 2, *(joint + len(right) for joint in right), *right] if style.left_handed else slice(None)
    return joints[:, order] * _scale(style)


def _scale(style: Style) -> np.ndarray:
    return style.stature * np.array([-1 if style.left_handed else 1, 1, 1])


def _steps(gait: str, rng: np.random.Generator, time: np.ndarray) -> list[np.ndarray]:
    """Each foot's way from where it would stand."""
    pace, reach, lift = GAITS[gait] * rng.uniform(0.85, 1.15, 3)
    phase = 2 * np.pi * (pace * time + rng.random())
    phases = phase, phase + np.pi
    return [np.stack([0 * angle, reach * np.sin(angle), lift * np.cos(angle).clip(0) ** 2], axis=1) for angle in phases]


def _shoot(style: Style, rng: np.random.Generator, time: np.ndarray) -> Paths:
    dip, leap = -style.crouch, style.leap * rng.uniform(0.3, 1.2)
    lift = _path(time, {-0.8: dip / 3, -0.35: dip, 0: leap, 0.35: dip / 2, 0.8: dip / 3})
    hold = {-0.8: WAIST, -0.4: CHEST, -0.15: FOREHEAD, 0: OVERHEAD, 0.3: (0.05, 0.35, 0.4), 0.8: WAIST}
    return _throw(rng, time, lift, hold, velocity=rng.uniform([-0.4, 1.5, 3.5], [0.4, 3, 5.5]))


def _pass(style: Style, rng: np.random.Generator, time: np.ndarray) -> Paths:
    lift = _path(time, {-0.8: -style.crouch / 3, -0.2: -style.crouch, 0.1: rng.uniform(-0.1, 0.1), 0.8: -0.05})
    chest, bounce, overhead = (CHEST, -0.1, 1.0), (CHEST, -0.35, -2.5), (FOREHEAD, 0.4, 1.5)
    windup, height, climb = (chest, bounce, overhead)[rng.integers(3)]
    hold = {-0.8: WAIST, -0.25: windup, 0: (0, 0.52, height), 0.3: (0, 0.52, height - 0.1), 0.8: WAIST}
    return _throw(rng, time, lift, hold, velocity=rng.uniform([-1.5, 2.5, climb - 0.5], [1.5, 4.5, climb + 0.5]))


def _throw(rng: np.random.Generator, time: np.ndarray, lift: np.ndarray, hold: dict, velocity: np.ndarray) -> Paths:
    """Both hands carry the ball along `hold`, and let it go at time zero."""
    pelvis, neck = _trunk(rng, time, lift)
    carried = neck + _path(time, {moment: rng.normal(place, 0.04) for moment, place in hold.items()})
    flown = time.clip(0)[:, None]
    release = carried[np.abs(time).argmin()]
    ball = np.where(flown > 0, release + velocity * flown + GRAVITY * flown**2 / 2, carried)
    ball[:, 2] = BALL_RADIUS + np.abs(ball[:, 2] - BALL_RADIUS) * np.where(ball[:, 2] < BALL_RADIUS, 0.5, 1)
    grip = np.array([BALL_RADIUS, -0.05, -0.03])
    return pelvis, neck, carried + grip, carried + grip * [-1, 1, 1], ball


def _dribble(style: Style, rng: np.random.Generator, time: np.ndarray) -> Paths:
    height = np.abs(np.cos(np.pi * rng.uniform(1.1, 1.9) * time + rng.uniform(0, np.pi)))
    pelvis, neck = _trunk(rng, time, -style.crouch * (1 - 0.3 * height))
    hand = neck + rng.normal((0.25, 0.3, -0.5), 0.04) + np.outer(height**2, [0, 0, 0.25])
    ball = hand.copy()
    ball[:, 2] = BALL_RADIUS + height * (hand[:, 2].max() - 2 * BALL_RADIUS)
    return pelvis, neck, hand, neck + rng.normal((-0.25, 0.3, -0.3), 0.08), ball


def _path(time: np.ndarray, keyframes: dict) -> np.ndarray:
    moments = list(keyframes)
    return PchipInterpolator(moments, list(keyframes.values()))(time.clip(moments[0], moments[-1]))


def _trunk(rng: np.random.Generator, time: np.ndarray, lift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    pelvis = np.outer(time, [*rng.normal(0, 0.25, 2), 0]) + np.outer(PELVIS_HEIGHT + lift, [0, 0, 1])
    lean = rng.uniform(0, 0.15) - 1.5 * lift.clip(max=0)
    return pelvis, pelvis + TRUNK * np.stack([0 * lean, np.sin(lean), np.cos(lean)], axis=1)


def _limbs(pelvis: np.ndarray, neck: np.ndarray, hands: list[np.ndarray], steps: list[np.ndarray]) -> np.ndarray:
    joints = [pelvis, neck, neck + (neck - pelvis) * 0.35]
    for side, hand, step in zip((1, -1), hands, steps, strict=True):
        across = np.array([side, 0, 0])
        shoulder, hip = neck + 0.19 * across, pelvis + 0.1 * across
        foot = (pelvis + 0.2 * across) * [1, 1, 0] + [0, 0.1 * side, 0.05] + step
        joints += [shoulder, *_reach(shoulder, hand, ARM_BONE, bend=np.array([0.7 * side, -0.2, -1]))]
        joints += [hip, *_reach(hip, foot, LEG_BONE, bend=np.array([0.2 * side, 1, 0]))]
        joints.append(joints[-1] + np.array([0, 0.18, -0.04]))
    return np.stack(joints, axis=1)


def _reach(root: np.ndarray, target: np.ndarray, bone: float, bend: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle and end joints of a two-bone limb that reaches for the target."""
    distance = np.linalg.norm(target - root, axis=1, keepdims=True)
    along = (target - root) / distance
    half = np.minimum(distance / 2, bone)
    outward = bend - (along @ bend)[:, None] * along
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    return root + along * half + outward * np.sqrt(bone**2 - half**2), root + 2 * half * along
