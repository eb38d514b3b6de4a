"""A shot's key frame, with the angles that the shot models read."""

from dataclasses import dataclass

import cv2
import numpy as np

from actionbench.datamodules.base.modality import write_caption
from actionbench.datamodules.base.sequences import fill_gaps
from actionbench.datamodules.skeleton.poses import Poses
from actionbench.datamodules.skeleton.previews.stick_figure import blank, draw, fitted
from actionbench.datamodules.skeleton.reader import PoseView
from actionbench.datamodules.skeleton.release import until_release
from actionbench.datamodules.skeleton.shot_views import angle, corners

SIZE, LABELS_WIDTH, LINE = 420, 260, 50
INK, FAINT = (0, 0, 0), (170, 170, 170)


@dataclass(frozen=True, kw_only=True)
class KeyFrame(PoseView):
    def compute(self, poses: Poses) -> np.ndarray:
        layout = self.reader.layout
        shot = until_release(poses, layout)
        joints, found = fill_gaps(shot.joints[0])[-1], corners(layout, shot.hand or 0)
        pixels = fitted(_from_the_side(joints, found["shooting_elbow"]), SIZE)
        canvas = np.hstack([draw(blank(SIZE), pixels[None], layout), blank(SIZE)[:, :LABELS_WIDTH]])
        seen = {name: triple for name, triple in found.items() if np.isfinite(joints[triple]).all()}
        for line, name in enumerate(sorted(seen, key=lambda name: pixels[seen[name][1], 1])):
            corner, label = pixels[seen[name][1]].astype(int).tolist(), (SIZE, 2 * LINE + line * LINE)
            cv2.line(canvas, corner, (label[0] - 8, label[1] - 5), FAINT, 1, cv2.LINE_AA)
            cv2.circle(canvas, corner, 5, INK, 1, cv2.LINE_AA)
            write_caption(canvas, f"{name.replace('_', ' ')}: {angle(joints[seen[name]]):.0f} deg", label)
        return canvas


def _from_the_side(joints: np.ndarray, arm: list[int]) -> np.ndarray:
    """A 3D shooter is shown facing right."""
    if joints.shape[1] == 2:
        return joints
    ahead = np.nan_to_num(joints[arm[2]] - joints[arm[0]]) * [1, 0, 1] + [1e-6, 0, 0]
    return np.stack([joints @ ahead / np.linalg.norm(ahead), joints[:, 1]], axis=1)
