import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from actionbench.datamodules.court.free_throws import free_throw
from actionbench.datamodules.court.motion import Style
from actionbench.datamodules.skeleton.layout import read_layout
from actionbench.datamodules.skeleton.poses import Poses
from actionbench.datamodules.skeleton.reader import PoseReader
from actionbench.datamodules.skeleton.release import key_frame
from actionbench.datamodules.skeleton.shot_views import ShotFeatures, ShotSeries
from tests.datamodules.test_skeletons import listed, read

COURT = PoseReader(read_layout("court17"), fps=60)
SHOT = COURT.layout.upright(free_throw(Style(1, 1, 0.15, 0, False), np.random.default_rng(0), np.arange(180) / 60)[0])


def by_hand(layout):
    """Still but for the right wrist, which rises at 2 trunks a second squared until the elbow has 135 degrees."""
    places = {"hip": (0, 0), "shoulder": (0, 1), "elbow": (0.5, 1.5), "wrist": (0.5, 2.2), "knee": (1, -1)}
    places |= {"ankle": (0, -2), "big_toe": (1, -2), "left_elbow": (0.5, 1), "left_wrist": (0.5, 1.5)}
    joints = np.array(
        [places.get(name) or places.get(name.partition("_")[2], (0, 1.2)) for name in layout.numbers], float
    )
    joints = np.tile(joints, (31, 1, 1))
    joints[:, layout.pair("wrist")[1], 1] -= 1 - (np.arange(31) / 30) ** 2
    return Poses(joints[None], 30)


def test_the_features_match_a_case_worked_by_hand():
    view = ShotFeatures(reader=PoseReader(layout := read_layout("openpose25")))
    assert np.allclose(view.compute(by_hand(layout))[:6], [135, 90, 135, 135, 90, 45], atol=1e-3)
    assert ShotSeries(reader=view.reader).compute(by_hand(layout))[6, 15] == pytest.approx(2, abs=1e-3)


def test_a_layout_without_feet_drops_and_names_the_ankle():
    view = ShotFeatures(reader=PoseReader(layout := read_layout("coco17")))
    assert np.allclose(view.compute(by_hand(layout))[:-1], [135, 90, 135, 135, 90], atol=1e-3)
    assert view.remark.endswith("dropped: ankle.")


@given(st.tuples(*[st.floats(-3, 3)] * 3), st.floats(0.01, 500), st.booleans(), st.sampled_from([2, 3]))
def test_rotation_scale_and_hand_change_no_feature(turn, scale, left_handed, dimensions):
    view = ShotFeatures(reader=PoseReader(read_layout("court17", dimensions=dimensions, up="y"), 60), rich=True)
    shot = SHOT[..., -dimensions:]
    matrix = Rotation.from_rotvec(turn if dimensions == 3 else (0, 0, turn[0])).as_matrix()[:dimensions, :dimensions]
    moved = scale * shot @ matrix + 7
    if left_handed:
        moved = moved[:, COURT.layout.mirrored] * [-1, 1, 1][:dimensions]
    assert np.allclose(*(view.compute(Poses(joints[None], 60)) for joints in (moved, shot)), atol=1e-2)


def test_the_reaction_reaches_no_model(tmp_path):
    frame, hand = key_frame(SHOT, 60, COURT.layout)
    assert hand == 1 and 55 < frame < 90
    cheering = SHOT.copy()
    cheering[frame + 50 :, COURT.layout.pair("wrist"), 1] += 1.5
    for name, joints in (("made", cheering), ("missed", SHOT[: frame + 55])):
        (tmp_path / name).mkdir()
        np.save(tmp_path / name / "shot.npy", joints)
    shots = listed(tmp_path, "dataset=shots", "dataset.layout=court17", "dataset.up=y", "dataset.fps=60")
    made, missed = (read(shots.readers["skeleton"], source)[0] for source in shots.catalog.sources("skeleton"))
    assert np.array_equal(made.joints, missed.joints) and np.allclose(made.joints[0, -1], SHOT[frame])


def test_both_spl_releases_give_the_same_joints(tmp_path):
    layout = read_layout("spl27")
    joints = dict(zip(layout.joints, np.random.default_rng(0).normal(size=(27, 4, 3)).round(3).tolist(), strict=True))
    first_names = {
        "thumb": "1stfinger",
        "pinky": "5thfinger",
        "big_toe": "1sttoe",
        "small_toe": "5thtoe",
        "heel": "calc",
    }

    def first_name(name):
        side, _, part = name.partition("_")
        return f"{side[0]}_{first_names.get(part, part)}".upper() if part else name.upper()

    for folder, rename, repeats in (("P0001", first_name, 1), ("2025-12-18/P0002", str.upper, 2)):
        players = [{rename(name): track[t] for name, track in joints.items()} for t in range(4) for _ in range(repeats)]
        trial = {"result": "made", "tracking": [{"data": {"ball": [np.nan] * 3, "player": pose}} for pose in players]}
        (tmp_path / folder).mkdir(parents=True)
        rate = {"sampling_rate": 60} if repeats == 2 else {}
        (tmp_path / folder / f"BB_FT_{folder[-5:]}_T0001.json").write_text(json.dumps(trial | rate))
    catalog = listed(tmp_path, "dataset=spl_freethrow").catalog
    assert catalog.groups == ["P0002", "P0001"]
    for source in catalog.sources("skeleton"):
        expected = layout.upright(np.swapaxes(list(joints.values()), 0, 1))
        assert np.allclose(read(PoseReader(layout), source)[0].joints[0], expected)
