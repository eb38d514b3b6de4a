"""Choose the actors among the bodies that a tracker reports. The label plays no part."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from actionbench.datamodules.sequences import fill_gaps
from actionbench.datamodules.skeleton.poses import is_seen

# As shares of a body's height.
WIDEST, STILLEST = 0.8, 0.005
BRIEFEST = 0.2  # As a share of the frames.
JITTER_FRAMES = 7


@dataclass(frozen=True)
class _Body:
    joints: np.ndarray
    seen: np.ndarray
    is_upright: bool
    motion: float

    @staticmethod
    def of(joints: np.ndarray) -> "_Body":
        seen = is_seen(joints)
        filled = fill_gaps(joints[seen])
        filled = filled[:, np.isfinite(filled[0, :, 0])]
        width, height = np.ptp(filled[..., :2], axis=1).T
        sway = uniform_filter1d(filled, JITTER_FRAMES, axis=0, mode="nearest").var(axis=0).sum(axis=1).mean()
        is_upright = np.mean(width > WIDEST * height) < 0.7
        return _Body(joints, seen, bool(is_upright), float(np.sqrt(sway) / (np.median(height) + 1e-9)))

    @property
    def presence(self) -> float:
        return self.motion * self.seen.sum()


def choose_actors(bodies: np.ndarray, people: int) -> tuple[np.ndarray, int]:
    """Up to `people` bodies, the most active first, and the number of those dropped.

    Furniture shows as a body that is still, brief or wider than tall. Bodies that are never seen together count as
    one person whom the tracker lost and found again.
    """
    bodies = bodies[is_seen(bodies).any(axis=1)]
    if len(bodies) < 2:
        return bodies, 0
    found = sorted(map(_Body.of, bodies), key=lambda body: -body.presence)
    moving = [body for body in found if body.motion > STILLEST] or found[:1]
    actors: list[list[_Body]] = []
    for body in [body for body in moving if body.is_upright] or moving:
        same = next((parts for parts in actors if not any((part.seen & body.seen).any() for part in parts)), None)
        if same:
            same.append(body)
        else:
            actors.append([body])
    lasting = [parts for parts in actors if sum(part.seen.mean() for part in parts) >= BRIEFEST] or actors[:1]
    joints = np.stack([np.fmax.reduce([part.joints for part in parts]) for parts in lasting[:people]])
    return joints, len(found) - sum(map(len, lasting[:people]))
