"""Free throws whose outcome follows from the release by ballistics.

The ball leaves along the forearm, at a speed that grows with how fast the elbow opens. So the causes are the upper
arm's angle, the shooting elbow's, and the pace of the push. Legs and guide arm vary too, and change nothing.
"""

import numpy as np
from scipy.optimize import brentq

from actionbench.datamodules.court.motion import ARM_BONE, GRAVITY, LEG_BONE, TRUNK, Style, handed

HOOP_DISTANCE, HOOP_HEIGHT = 4.2, 3.05
TOLERANCE = 0.25  # Metres short or long that still go in.
USUAL = np.array([130.0, 160.0, 0.3])  # Degrees at the shoulder and the elbow, and the push's seconds.
SCATTER = np.array([2.5, 2.5, 0.025])
SET_ELBOW = 70.0
SPEED_GAIN = 0.2  # The ball's share of a change in the elbow's pace.
MARKER_NOISE = 0.001


def free_throw(style: Style, rng: np.random.Generator, seconds: np.ndarray) -> tuple[np.ndarray, bool]:
    """The joints at the given times, and whether the shot goes in. The player then cheers or slumps."""
    release = USUAL + SCATTER * rng.normal(size=3)
    height = 2.2 * style.stature
    # Each player has found the speed that suits their usual release.
    usual_speed = brentq(lambda speed: _overshoot(USUAL, speed, height), 6, 12)
    pace, usual_pace = ((elbow - SET_ELBOW) / push for _, elbow, push in (release, USUAL))
    made = abs(_overshoot(release, usual_speed * (1 + SPEED_GAIN * (pace / usual_pace - 1)), height)) < TOLERANCE

    shoulder, elbow, push = release
    guide, knee, hip, ankle = rng.normal([120, 170, 172, 105], [8, 4, 4, 6])
    dip = 180 - 300 * style.crouch
    after = (175, 175) if made else (10, 170)
    # Seconds from the release, to the shoulder's, elbow's, guide elbow's, knee's, hip's and ankle's angles.
    poses = {
        -1.0: (20, 90, 90, 170, 172, 90),
        -push: (85, SET_ELBOW, 80, dip, dip + 10, 80),
        0.0: (shoulder, elbow, guide, knee, hip, ankle),
        0.6: (50, 130, 120, 172, 175, 90),
        1.1: (50, 130, 120, 172, 175, 90),
        1.5: (*after, after[1], 175, 178, 90),
    }
    moments, angles = np.array(list(poses)), np.radians(list(poses.values()))
    time = (seconds - rng.uniform(1.0, 1.4)).clip(moments[0], moments[-1] - 1e-9)
    stage = np.searchsorted(moments, time, "right") - 1
    eased = (1 - np.cos(np.pi * (time - moments[stage]) / np.diff(moments)[stage]))[:, None] / 2
    joints = _posed(*(angles[stage] * (1 - eased) + angles[stage + 1] * eased).T)
    return handed(joints, style) + rng.normal(0, MARKER_NOISE, joints.shape), made


def _overshoot(release: np.ndarray, speed: float, height: float) -> float:
    """How far beyond the hoop's centre the ball falls through its plane."""
    elevation, gravity = np.radians(release[0] - release[1] + 90), -GRAVITY[2]
    climb = speed * np.sin(elevation)
    flight = (climb + np.sqrt(max(0.0, climb**2 - 2 * gravity * (HOOP_HEIGHT - height)))) / gravity
    return speed * np.cos(elevation) * flight - HOOP_DISTANCE


def _posed(*angles: np.ndarray) -> np.ndarray:
    """An upright trunk with limbs in the plane of the shot."""
    shoulder, elbow, guide, knee, hip, ankle = angles

    def bone(length: float, from_down: np.ndarray) -> np.ndarray:
        return length * np.stack([0 * from_down, np.sin(from_down), -np.cos(from_down)], axis=1)

    thigh, shin = bone(LEG_BONE, np.pi - hip), bone(LEG_BONE, knee - hip)
    pelvis = np.array([0, 0, 0.08]) - thigh - shin
    neck = pelvis + np.array([0, 0, TRUNK])
    joints = [pelvis, neck, neck + np.array([0, 0, 0.2])]
    for side, lift, bend in ((1, shoulder, elbow), (-1, 0.8 * np.minimum(shoulder, 2.0), guide)):
        across = np.array([0.15 * side, 0, 0])
        joints += list(np.cumsum([neck + across, bone(ARM_BONE, lift), bone(ARM_BONE, lift + np.pi - bend)], axis=0))
        joints += list(np.cumsum([pelvis + across, thigh, shin, bone(0.18, knee - hip + np.pi - ankle)], axis=0))
    return np.stack(joints, axis=1)
