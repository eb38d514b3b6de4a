"""Who is who, which joints are missing, and when each frame happened."""

import json
import pickle
from itertools import product

import numpy as np
import pytest

from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.skeleton.formats.arrays import as_bodies
from actionbench.datamodules.skeleton.identities import change_places
from actionbench.datamodules.skeleton.layout import read_layout
from actionbench.datamodules.skeleton.reader import PoseReader
from tests.datamodules.test_skeletons import NTU, listed, read, written
from tests.poses import acted, ntu_text

COCO = read_layout("coco17", up="y")
TIME = np.arange(30)[:, None, None]


def person(x, action="wave", seed=0):
    """About 1.7 tall. `x` may change with TIME."""
    return (acted(action, seed, frames=30) + x * np.array([1, 0])).astype(np.float32)


def actors(tmp_path, bodies, people=2):
    np.save(tmp_path / "a.npy", bodies)
    return read(PoseReader(COCO, people=people), Source(tmp_path / "a.npy"))[0].joints


def are_same_people(found, expected):
    return len(found) == len(expected) and all(
        any(np.array_equal(one, other, equal_nan=True) for one in found) for other in expected
    )


def openpose_frame(*people):
    return {"people": [{"pose_keypoints_2d": np.c_[joints, np.ones(17)].ravel().tolist()} for joints in people]}


@pytest.mark.parametrize("place", [3, 0.3, 3 - 0.2 * TIME], ids=["apart", "close", "crossing"])
def test_people_who_change_places_are_followed_in_every_format(tmp_path, place):
    truth, rng = np.stack([person(0), person(place, "kick", 1), person(-4, seed=2)]), np.random.default_rng(0)
    truth[2, 12:15] = np.nan
    mixed = np.stack([rng.permutation(frame) for frame in truth.swapaxes(0, 1)], axis=1)
    assert are_same_people(actors(tmp_path, mixed, 3), truth)
    (tmp_path / "a.pkl").write_bytes(pickle.dumps([{"frame_dir": "a", "label": 0, "keypoint": mixed}]))
    frames = [openpose_frame(*frame[np.isfinite(frame[:, 0, 0])]) for frame in mixed.swapaxes(0, 1)]
    for source in Source(tmp_path / "a.pkl", part="a"), written(tmp_path / "a.json", json.dumps(frames)):
        assert are_same_people(read(PoseReader(COCO, people=3), source)[0].joints, truth)


def test_someone_who_moves_up_the_list_when_another_leaves_is_followed(tmp_path):
    truth = np.stack([person(0), person(3, "kick", 1)])
    truth[0, 15:] = np.nan
    assert are_same_people(actors(tmp_path, np.concatenate([truth[:, :15], truth[::-1, 15:]], axis=1)), truth)


@pytest.mark.parametrize(("speed", "meeting", "hidden"), [*product([0, 0.02, 0.1, 0.4], [0.5, 14, 14.5], [0, 1, 2])])
def test_right_identities_stay_when_people_cross_or_stand_close(speed, meeting, hidden):
    bodies = np.stack([person(speed * (TIME - meeting)), person(0.02 - speed * (TIME - meeting), seed=1)])
    bodies[:hidden, 12:18] = np.nan
    assert not change_places(bodies)


def test_ntus_ids_are_believed(tmp_path):
    first, second = acted("wave", 0, "ntu25", 30), acted("kick", 1, "ntu25", 30) + 2
    first[15:], second[15:] = second[15:].copy(), first[15:].copy()
    text = ntu_text([[(1, one), (2, other)] for one, other in zip(first, second, strict=True)])
    [poses] = read(NTU, written(tmp_path / "a.skeleton", text))
    assert np.allclose(poses.joints[poses.joints[:, 0, 0, 0].argsort()], [first, second], atol=1e-5)


def test_someone_lying_down_is_chosen_over_an_onlooker_and_furniture_is_not(tmp_path):
    rng, upright = np.random.default_rng(0), person(0)[0]
    onlooker = (upright + 5 + 0.03 * np.sin(TIME / 3) * [1, 0]).astype(np.float32)
    lying = np.tile(upright[:, ::-1], (30, 1, 1))
    athlete = lying.copy()
    athlete[..., 1] += 0.15 * np.sin(TIME[..., 0] / 2) * (lying[..., 0] - 1)
    assert np.array_equal(actors(tmp_path, [onlooker, athlete], 1), [athlete])
    assert np.array_equal(actors(tmp_path, [onlooker, athlete], 2), [athlete, onlooker])
    jitter = rng.normal(0, 0.06, lying.shape)
    for furniture in lying, lying + jitter, lying + jitter.cumsum(axis=0):
        assert np.array_equal(actors(tmp_path, [furniture, onlooker]), [onlooker])


@pytest.mark.parametrize(
    ("name", "scale", "shift", "value", "is_missing"),
    [
        ("coco17", 100, 0, -1, True),
        ("coco17", 0.3, 0, -1, True),
        ("coco17", 100, 0, -100, True),
        ("coco17", 100, 0, 9999, True),
        ("coco17", 100, 0, 100, False),
        ("coco17", 1, [-1, -1.8], -1, False),
        ("coco17", 1, [-1, -1.8], -999, True),
        ("ntu25", 1, [-1, -1.8, 2], -1, True),
        ("ntu25", 1, [-1, -1.8, -1], -1, False),
    ],
)
def test_a_placeholder_is_missing_and_a_real_place_is_not(name, scale, shift, value, is_missing):
    joints = (acted("wave", 0, name) * scale + shift).astype(np.float32)
    joints[2, 3, 0], joints[5:11, 9] = -1, value
    expected = joints.copy()
    expected[5:11, 9] = np.nan if is_missing else value
    assert np.array_equal(as_bodies(joints, read_layout(name))[0], expected, equal_nan=True)


def test_a_placeholder_may_fill_the_confidence_or_a_whole_centred_body():
    scored = np.dstack([person(0) - [1, 1.8], np.ones((30, 17))])
    scored[3, 4], scored[7, :, :2] = -1, -1
    missing = np.isnan(as_bodies(scored, COCO)[0, ..., 0])
    assert missing[3, 4] and missing[7].all() and missing.sum() == 18


@pytest.mark.parametrize(
    ("numbers", "start"),
    [([0, 1, 2, 25, 29], 0), (range(10, 30), 0), (range(1, 31), 1), (range(500, 530), 500), (range(0, 30, 7), 0)],
)
def test_openposes_file_numbers_are_the_clock(tmp_path, numbers, start):
    truth, frames = np.stack([person(0), person(3, "kick", 1)]), np.array(numbers) - start
    for frame in frames:
        written(tmp_path / f"cam2_{frame + start}_keypoints.json", json.dumps(openpose_frame(*truth[:, frame])))
    truth[:, np.setdiff1d(range(30), frames)] = np.nan
    whole, end = read(PoseReader(COCO, people=2), Source(tmp_path), Source(tmp_path, start=0.8))
    assert are_same_people(whole.joints, truth[:, : frames[-1] + 1])
    assert end.duration == pytest.approx(whole.duration - 0.8)


def test_a_pickles_label_may_be_a_list_of_one_but_not_of_several(tmp_path):
    def labels(*given):
        clips = [{"frame_dir": f"c{n}", "label": label, "keypoint": person(0)} for n, label in enumerate(given)]
        (tmp_path / "a.pkl").write_bytes(pickle.dumps(clips, protocol=2))
        return listed(tmp_path, "dataset=poses", "dataset.manifest=a.pkl").catalog.labels

    assert labels(1, [1], ("run",), np.array([2]), np.int64(2)) == ["1", "1", "run", "2", "2"]
    for label in [0, 2], np.array([0, 2]), "clap|talk", []:
        with pytest.raises(InputError, match=rf"a\.pkl: c1: .*{'several labels' if len(label) else 'is missing'}"):
            labels([0], label, [1, 2])


def test_a_group_pattern_stands_in_for_a_manifests_group_column(tmp_path):
    for name in "p1_a", "p1_b", "p2_a":
        np.save(tmp_path / f"{name}.npy", person(0))
    written(tmp_path / "manifest.csv", "path,label,subject,session\np1_a.npy,a,1,3\np1_b.npy,b,1,4\np2_a.npy,a,2,4\n")
    with pytest.raises(InputError, match="subject"):
        listed(tmp_path, "dataset=poses")
    assert listed(tmp_path, "dataset=poses", "dataset.group_pattern=p.").catalog.groups == ["p1", "p1", "p2"]


def test_poses_in_other_formats_are_not_skipped(tmp_path):
    wide = ",".join(["0.5"] * 34)
    texts = {
        "a.npy": "",
        "a.csv": wide,
        "b.csv": wide,
        "c.c3d": "",
        "d.tsv": "frame\tjoint\tx\ty",
        "e.csv": "\n",
        "notes.txt": "Take 2 x 3 x 4",
    }
    for name, text in texts.items():
        written(tmp_path / "wave" / name, text)
    found = PoseReader(COCO).find(tmp_path)
    assert [path.name for path in found] == ["a.npy", "b.csv", "c.c3d", "d.tsv", "e.csv"]
    with pytest.raises(InputError, match=r"c\.c3d: a pose file ends in one of"):
        read(PoseReader(COCO), Source(found[2]))
    written(tmp_path / "BB_FT_P0001_T0001 (1).json", "")
    with pytest.raises(InputError, match=r"T0001 \(1\)\.json"):
        listed(tmp_path, "dataset=spl_freethrow")
