"""Film a motion. Nothing here knows the action, so appearance cannot give it away."""

from dataclasses import dataclass

import cv2
import numpy as np

from actionbench.datamodules.court.motion import BALL_RADIUS, JOINTS, Motion

SIZE = 96
SUBPIXEL_BITS = 4
# From, to, thickness in metres, and what covers it.
BONES = [("pelvis", "neck", 0.3, "shirt"), ("head", "head", 0.24, "skin")] + [
    (f"{side}_{start}", f"{side}_{end}", thickness, cover)
    for side in ("right", "left")
    for start, end, thickness, cover in (
        ("shoulder", "elbow", 0.11, "shirt"),
        ("elbow", "wrist", 0.09, "skin"),
        ("hip", "knee", 0.16, "shorts"),
        ("knee", "ankle", 0.11, "skin"),
    )
]


@dataclass(frozen=True)
class Venue:
    """One player's kit, hall, camera and lighting."""

    colours: dict[str, np.ndarray]
    backdrop: np.ndarray
    azimuth: float
    elevation: float
    metres_in_view: float
    light: float

    @staticmethod
    def draw(rng: np.random.Generator) -> Venue:
        colours = {
            "shirt": rng.uniform(120, 255, 3),
            "shorts": rng.uniform(100, 255, 3),
            "skin": np.array([240, 190, 150]) * rng.uniform(0.6, 1),
            "ball": rng.normal([240, 130, 40], 10),
        }
        backdrop = cv2.resize(rng.normal(rng.uniform(40, 100, 3), 14, (10, 10, 3)), (2 * SIZE, 2 * SIZE))
        backdrop[int(SIZE * rng.uniform(1.1, 1.3)) :] += rng.uniform(0, 45) * np.array([1, 0.7, 0.3])
        azimuth = rng.choice([-1, 1]) * rng.uniform(0.5, 1.7)
        elevation, metres, light = rng.uniform([0, 2.7, 0.7], [0.35, 3.3, 1.15])
        return Venue(colours, backdrop.clip(0, 255).astype(np.uint8), azimuth, elevation, metres, light)


def render(motion: Motion, venue: Venue, rng: np.random.Generator) -> np.ndarray:
    """uint8 RGB frames (T, SIZE, SIZE, 3) from a slowly panning, noisy camera."""
    points = np.concatenate([motion.joints, motion.ball[:, None]], axis=1) - [0, 0.2, 1.35]
    turn, tilt = venue.azimuth + rng.normal(0, 0.25), venue.elevation
    right = np.array([-np.cos(turn), np.sin(turn), 0])
    towards = np.array([np.sin(turn) * np.cos(tilt), np.cos(turn) * np.cos(tilt), np.sin(tilt)])
    depth = 8 - points @ towards
    scale = SIZE / venue.metres_in_view * 8 / depth.clip(2)
    first, last = rng.normal(0, 2.5, (2, 2))
    pan = np.linspace(first, last, len(points)).round().astype(int)
    pixels = np.stack([points @ right, -points @ np.cross(towards, right)], axis=-1) * scale[..., None]
    pixels = ((pixels + SIZE / 2 - pan[:, None]) * 2**SUBPIXEL_BITS).astype(int)

    strokes = [(JOINTS.index(a), JOINTS.index(b), thickness, cover) for a, b, thickness, cover in BONES]
    strokes.append((-1, -1, 2 * BALL_RADIUS, "ball"))
    frames = []
    for t, (left, top) in enumerate(pan + SIZE // 2):
        frame = venue.backdrop[top : top + SIZE, left : left + SIZE].copy()
        for a, b, thickness, cover in sorted(strokes, key=lambda s: -depth[t, s[0]] - depth[t, s[1]]):
            start, end, width = pixels[t, a].tolist(), pixels[t, b].tolist(), round(thickness * scale[t, a])
            cv2.line(frame, start, end, venue.colours[cover].tolist(), max(1, width), cv2.LINE_AA, SUBPIXEL_BITS)
        frames.append(frame)
    lit = np.stack(frames) * np.float32(venue.light * rng.uniform(0.9, 1.1))
    return (lit + 3 * rng.standard_normal((*lit.shape[:3], 1), np.float32)).clip(0, 255).astype(np.uint8)
