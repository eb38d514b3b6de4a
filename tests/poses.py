"""Generated poses, in each format that users bring."""

import numpy as np

from actionbench.datamodules.skeleton.layout import read_layout

ACTIONS = ("kick", "wave")


def standing(layout, rng):
    joints = rng.uniform([-0.25, 0, -0.1], [0.25, 1.7, 0.1], (len(layout.joints), 3))
    return joints[:, : layout.dimensions] + 1


def acted(action, seed, layout="coco17", frames=21):
    """(frames, joints, coordinates). The wrists or the ankles swing."""
    layout, rng = read_layout(layout), np.random.default_rng(seed)
    joints = standing(layout, np.random.default_rng(0)) + rng.normal(0, 0.01, (frames, len(layout.joints), 1))
    joints[:, layout.pair("wrist" if action == "wave" else "ankle"), 1] += 0.4 * np.sin(np.arange(frames) / 2)[:, None]
    return joints.astype(np.float32)


def takes(people=4, repeats=2):
    names = [(action, f"p{person}", take) for action in ACTIONS for person in range(people) for take in range(repeats)]
    return [(*name, seed) for seed, name in enumerate(names)]


def ntu_text(frames, newline="\r\n"):
    """Each frame is a list of (body id, joints)."""
    lines = [len(frames)]
    for bodies in frames:
        lines.append(len(bodies))
        for name, joints in bodies:
            lines += [f"{name} 0 1 1 1 1 0 0.02764709 0.05745083 2", 25]
            lines += [
                " ".join(f"{v:.7g}".replace("nan", "NaN") for v in joint) + " 1 2 3 4 0 0 0 0 2" for joint in joints
            ]
    return newline.join(map(str, lines)) + newline
