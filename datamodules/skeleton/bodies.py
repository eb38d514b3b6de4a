"""Choose the actors among the bodies that a tracker reports. The label plays no part."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from actionbench.datamodules.base.sequences import fill_gaps
from actionbench.datamodules.skeleton.layout import Layout
from actionbench.datamodules.skeleton.poses import is_seen

# As shares of a body's height.
WIDEST, STILLEST = 0.8, 0.005
BRIEFEST = 0.2  # As a share of the frames that show a body.
JITTER_FRAMES = 7
# Someone who lies down moves by this share of their length, while their bones change by less than this share.
LIVELY, STRETCH = 0.015, 0.15


@dataclass(frozen=True)
class _Body:
    joints: np.ndarray
    seen: np.ndarray
    is_person: bool
    motion: float

    @staticmethod
    def of(joints: np.ndarray, layout: Layout) -> _Body:
        seen = is_seen(joints)
        filled = fill_gaps(joints[seen])
        smooth = uniform_filter1d(filled, JITTER_FRAMES, axis=0, mode="nearest")
        found = np.isfinite(filled[0, :, 0])
        filled = filled[:, found]
        sway = np.sqrt(smooth[:, found].var(axis=0).sum(axis=1).mean())
        sides = np.ptp(np.ascontiguousarray(filled.T), axis=1)  # Several times faster than along the middle axis.
        width, height = sides[:2]
        is_upright = bool(np.mean(width > WIDEST * height) < 0.7)
        motion = float(sway / (np.median(height if is_upright else sides.max(axis=0)) + 1e-9))
        is_person = is_upright or (motion > LIVELY and _is_smooth(filled) and _keeps_bones(smooth, layout))
        return _Body(joints, seen, is_person, motion)

    @property
    def presence(self) -> float:
        return self.motion * self.seen.sum()


def _is_smooth(joints: np.ndarray) -> bool:
    """Whether each frame follows from the last. The steps of jitter have twice the variance of its places."""
    return bool(np.square(np.diff(joints, axis=0)).mean() < joints.var(axis=0).mean())


def _keeps_bones(joints: np.ndarray, layout: Layout) -> bool:
    first, second = np.array(layout.links(), int).reshape(-1, 2).T
    lengths = np.linalg.norm(joints[:, first] - joints[:, second], axis=2)
    stretched = lengths.std(axis=0) > STRETCH * lengths.mean(axis=0)
    return bool(2 * stretched.sum() <= np.isfinite(lengths[0]).sum())


def choose_actors(bodies: np.ndarray, people: int, layout: Layout) -> tuple[np.ndarray, int]:
    """Up to `people` bodies, the most active first, and the number of those dropped.

    Furniture shows as a body that is still or brief, or that is wider than tall and does not move as a person does.
    Bodies that are never seen together count as one person whom the tracker lost and found again.
    """
    bodies = bodies[is_seen(bodies).any(axis=1)]
    if len(bodies) < 2:
        return bodies, 0
    found = sorted((_Body.of(joints, layout) for joints in bodies), key=lambda body: -body.presence)
    moving = [body for body in found if body.motion > STILLEST] or found[:1]
    actors: list[list[_Body]] = []
    for body in [body for body in moving if body.is_person] or moving:
        same = next((parts for parts in actors if not any((part.seen & body.seen).any() for part in parts)), None)
        if same:
            same.append(body)
        else:
            actors.append([body])
    least = BRIEFEST * is_seen(bodies).any(axis=0).sum()
    lasting = [parts for parts in actors if sum(part.seen.sum() for part in parts) >= least] or actors[:1]
    joints = np.stack([np.fmax.reduce([part.joints for part in parts]) for parts in lasting[:people]])
    return joints, len(found) - sum(map(len, lasting[:people]))
