import json
import pickle
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from actionbench.bench.config.joint_subsets import PAIRS, subset_ablations
from actionbench.bench.config.sweep import Composer
from actionbench.bench.data.dataset import list_dataset, read_dataset
from actionbench.datamodules.base.sequences import fill_gaps
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.module import _Shuffled
from actionbench.datamodules.skeleton.formats import arrays
from actionbench.datamodules.skeleton.formats.numbers import leading_numbers
from actionbench.datamodules.skeleton.layout import SHIPPED, read_layout
from actionbench.datamodules.skeleton.poses import Poses
from actionbench.datamodules.skeleton.reader import PoseReader
from actionbench.datamodules.skeleton.views import Joints
from tests.poses import acted, ntu_text, standing

NTU = PoseReader(read_layout("ntu25"), people=2)
ACTOR, GHOST = 72057594037931101, 72057594037931102  # Equal as floats.


def listed(tmp_path, *overrides):
    return list_dataset(Composer().single([*overrides, f"dataset.root={tmp_path}", f"cache_dir={tmp_path / '.cache'}"]))


def read(reader, *sources):
    found = [outcome for _, outcome in reader.read(sources, [None])]
    for error in (outcome for outcome in found if isinstance(outcome, InputError)):
        raise error
    return [outcome[0] for outcome in found]


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, newline="")
    return Source(path)


@pytest.mark.parametrize("name", [file.stem for file in SHIPPED.glob("*.yaml")])
def test_a_layout_is_connected_symmetric_and_maps_the_nine_pairs(name):
    layout = read_layout(name)
    assert str(len(layout.joints)) in name and all(map(layout.pair, PAIRS))
    assert all(layout.mirrored[left] == right for left, right in (layout.pair(pair) for pair in ("wrist", "heel")))
    assert layout.links(layout.kept(["wrist"])) == [(0, 1)]
    assert {joint for bone in layout.links() for joint in bone} == set(range(len(layout.joints)))


def test_bones_reconnect_across_removed_joints():
    layout = read_layout("nba16")
    kept = layout.kept(["wrist", "shoulder", "neck"])
    names = {frozenset(layout.joints[kept[end]] for end in bone) for bone in layout.links(kept)}
    pairs = "neck lShoulder", "neck rShoulder", "lShoulder lWrist", "rShoulder rWrist", "lShoulder rShoulder"
    assert len(layout.links()) == 17 and names == {frozenset(pair.split()) for pair in pairs}


def test_an_own_layout_is_checked(tmp_path):
    file = tmp_path / "own.yaml"
    file.write_text("joints: [Head, HandL, HandR]\nbones: [[HandL, Head, HandR]]\nup: Z\ndimensions: 3\n")
    assert read_layout(str(file)).mirrored.tolist() == [0, 2, 1]
    assert read_layout(str(file)).upright(np.array([[1.0, 2, 3]]))[0, 1] == 3
    file.write_text(file.read_text().replace("[[HandL", "[[HanL"))
    with pytest.raises(InputError, match=r"own\.yaml: HanL is not among the joints\. Did you mean HandL"):
        read_layout(str(file))


def test_the_joint_study_has_the_papers_subsets():
    subsets = [ablation["views"]["joints"]["pairs"] for ablation in subset_ablations(20, 0).values()]
    assert Counter(map(len, subsets)) == {1: 9, 2: 36, 3: 20, 4: 20, 5: 20, 6: 20, 7: 20, 8: 9}
    drawn = Counter(pair for subset in subsets if 2 < len(subset) < 8 for pair in subset)
    assert drawn["wrist"] > drawn["shoulder"] > drawn["knee"]


@given(st.sets(st.sampled_from(list(PAIRS)), min_size=1), st.booleans())
def test_altering_a_removed_joint_changes_nothing(pairs, repair):
    view = Joints(reader=replace(NTU, people=1), pairs=sorted(pairs), repair=repair)
    joints = acted("wave", 0, "ntu25")[None]
    altered = np.where(np.isin(range(25), view.kept)[:, None], joints, 9 * joints[:, ::-1])
    altered[0, :5, 3] = np.nan
    assert np.array_equal(view.compute(Poses(joints, 30)), view.compute(Poses(altered, 30)))


def test_place_size_and_heading_change_nothing_and_mirroring_swaps_sides():
    view, joints = Joints(reader=NTU), acted("wave", 0, "ntu25")[None]
    stored = view.compute(Poses(joints, 30))
    turned = 3 * joints @ np.array([[0.6, 0, 0.8], [0, 1, 0], [-0.8, 0, 0.6]], np.float32) + 5
    assert np.allclose(view.compute(Poses(turned, 30)), stored, atol=1e-4) and not stored[:, 1].any()
    truth = view.compute(Poses(joints[:, :, NTU.layout.mirrored] * np.float32([-1, 1, 1]), 30))
    assert np.allclose(view.mirror_image(torch.tensor(stored[None]))[0], truth, atol=1e-4)


@given(st.lists(st.one_of(st.none(), st.floats(-9, 9)), min_size=1, max_size=12))
def test_gaps_fill_as_pandas_fills_them(values):
    series = np.array(values, float)
    expected = pd.Series(series).interpolate(limit_direction="both")
    assert np.allclose(fill_gaps(series[:, None])[:, 0], expected, equal_nan=True)


@given(
    st.lists(st.floats(width=32, allow_infinity=False), min_size=3, max_size=3), st.sampled_from(["", ".7g", "E", "f"])
)
def test_numbers_parse_as_python_parses_them(values, style):
    words = [format(value, style) for value in values]
    parsed, is_whole = leading_numbers(np.frombuffer(" ".join(words).encode(), np.uint8), np.array([0]), 3)
    assert is_whole.all() and np.allclose(parsed, [*map(float, words)], rtol=1e-6, atol=1e-44, equal_nan=True)


def test_balancing_shows_each_class_equally_often():
    classes = np.repeat([0, 1, 2], [50, 8, 2])
    [epoch] = _Shuffled(np.arange(60), classes, 60, 0, 0, 1)
    assert np.bincount(classes[epoch]).tolist() == [20, 20, 20]


@pytest.mark.parametrize(
    ("overrides", "trains"),
    [
        (("dataset.version=60", "dataset.split=cross_subject"), lambda s, c, p: p in (1, 38)),
        (("dataset.version=60", "dataset.split=cross_view"), lambda s, c, p: c > 1),
        (("dataset.split=cross_subject",), lambda s, c, p: p in (1, 38, 103)),
        (("dataset.split=cross_setup",), lambda s, c, p: s % 2 == 0),
    ],
)
def test_ntu_trees_give_the_official_splits_without_ignored_samples(tmp_path, overrides, trains):
    old = [(*take, 8) for take in product((1, 2), (1, 2, 3), (1, 3, 5, 38))]
    takes = {
        f"S{s:03}C{c:03}P{p:03}R002A{a:03}": (s, c, p, a) for s, c, p, a in [*old, (18, 1, 103, 63), (19, 1, 106, 64)]
    }
    takes = {name: take for name, take in takes.items() if take[2] != 5 or name == "S001C002P005R002A008"}
    for name in takes:
        written(tmp_path / "nturgb+d_skeletons" / f"{name}.skeleton", "")
    samples = listed(tmp_path, "dataset=ntu_skeleton", *overrides).catalog.samples
    wanted = {n: t for n, t in takes.items() if t[2] != 5 and (t[3] <= 60 or "dataset.version=60" not in overrides)}
    assert {s.id: s.split == "train" for s in samples} == {name: trains(*take[:3]) for name, take in wanted.items()}
    assert all(sample.group == sample.id[8:12] for sample in samples)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("ghost_shape", [[1, 1, 1], [3, 0.3, 1]])
def test_a_ghost_listed_first_is_dropped_and_holes_are_filled(tmp_path, newline, ghost_shape):
    rng, actor = np.random.default_rng(1), acted("wave", 0, "ntu25", 30)
    chair = standing(NTU.layout, rng) * ghost_shape + rng.normal(0, 0.003 * ghost_shape[0] ** 3, (30, 25, 3))
    actor[4, 7] = np.nan
    frames = [[(GHOST, ghost), (ACTOR, joints)] for ghost, joints in zip(chair, actor, strict=True)]
    frames[10], frames[11] = [], frames[11][::-1]
    [poses] = read(NTU, written(tmp_path / "a.skeleton", ntu_text(frames, newline)))
    actor[10] = np.nan
    assert len(poses.joints) == 1 and np.allclose(poses.joints[0], actor, atol=1e-5, equal_nan=True)
    assert np.isfinite(Joints(reader=NTU).compute(poses)).all()
    assert NTU.summaries[0].compute(poses).item()[2:] == (1, 1, 1)


def test_two_actors_are_kept_of_three_bodies_and_a_new_id_is_the_same_person(tmp_path):
    first, second = acted("wave", 0, "ntu25", 30), acted("kick", 1, "ntu25", 30) / 2 + 1
    second[:, NTU.layout.pair("ankle")] = (
        second[:, NTU.layout.pair("ankle")] + second[0, NTU.layout.pair("ankle")]
    ) / 2
    frames = [[(3, second[t]), (1 if t < 15 else 2, first[t]), *[(4, first[t] + 2)] * (t < 3)] for t in range(30)]
    [poses] = read(NTU, written(tmp_path / "a.skeleton", ntu_text(frames)))
    assert np.allclose(poses.joints, [first, second], atol=1e-5) and poses.dropped_bodies == 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "stops before its last frame"),
        (lambda text: text.replace("\r\n25\r\n", "\r\n24\r\n"), "line 4 does not fit"),
        (lambda text: text.replace("\r\n25\r\n", "\r\n25\r\nx", 1), "line 5 does not start with"),
        (lambda text: "", "stops before"),
        (lambda text: "1\n0\n", "no frame shows a body"),
    ],
)
def test_a_damaged_skeleton_file_names_its_cause(tmp_path, damage, cause):
    text = ntu_text([[(ACTOR, joints)] for joints in acted("wave", 0, "ntu25", 3)])
    with pytest.raises(InputError, match=rf"a\.skeleton: .*{cause}"):
        read(NTU, written(tmp_path / "a.skeleton", damage(text)))


def test_every_format_gives_the_same_joints(tmp_path):
    reader = PoseReader(read_layout("openpose18"))
    joints, bystander = acted("wave", 0, "openpose18"), acted("wave", 1, "openpose18")[0] + 9
    confident = np.dstack([joints, np.ones(joints.shape[:2])])
    confident[3, 5, 2], joints[3, 5] = 0, np.nan
    np.save(tmp_path / "plain.npy", joints)
    np.savez(tmp_path / "scored.npz", keypoints=confident, other=[1])
    dicts = [{j: tuple(place) for j, place in enumerate(frame.tolist()) if np.isfinite(place[0])} for frame in joints]
    np.save(tmp_path / "spacejam.npy", np.array(dicts))
    people = [[pose, np.c_[bystander, np.ones(18)]][:: (-1) ** t] for t, pose in enumerate(confident)]
    frames = [{"people": [{"pose_keypoints_2d": pose.ravel().tolist()} for pose in both]} for both in people]
    written(tmp_path / "list.json", json.dumps(frames))
    for number, frame in enumerate(frames):
        written(tmp_path / "folder" / f"clip_{number:012}_keypoints.json", json.dumps(frame))
    paths = reader.find(tmp_path)
    assert len(paths) == 5
    annotation = {
        "frame_dir": "a",
        "label": 3,
        "keypoint": confident[None, ..., :2],
        "keypoint_score": confident[None, ..., 2],
    }
    (tmp_path / "all.pkl").write_bytes(pickle.dumps({"split": {}, "annotations": [annotation]}))
    for source in [*map(Source, paths), Source(tmp_path / "all.pkl", part="a")]:
        assert np.allclose(read(reader, source)[0].joints, [joints * [1, -1]], equal_nan=True), source


def test_depth_is_not_taken_for_confidence():
    with pytest.raises(ValueError, match=r"dataset\.dimensions=3"):
        arrays.as_bodies(np.full((5, 17, 3), 3.5), read_layout("coco17"))


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_pickles_run_no_code(tmp_path):
    np.save(tmp_path / "a.npy", np.array([Payload(tmp_path / "ran")]))
    (tmp_path / "a.pkl").write_bytes(pickle.dumps([Payload(tmp_path / "ran")]))
    with pytest.raises(InputError, match="would run"):
        read(NTU, Source(tmp_path / "a.npy"))
    with pytest.raises(InputError, match="would run"):
        listed(tmp_path, "dataset=poses", f"dataset.manifest={tmp_path / 'a.pkl'}")
    assert not (tmp_path / "ran").exists()


def test_a_pyskl_pickle_keeps_its_split_and_ntus_performers(tmp_path):
    names = [f"S001C001P00{person}R001A001" for person in (1, 2, 3)]
    annotations = [{"frame_dir": name, "label": 0, "keypoint": acted("wave", 0)[None]} for name in names]
    splits = {"xsub_train": names[:2], "xsub_val": names[2:], "xview_train": names[1:], "xview_val": names[:1]}
    (tmp_path / "ntu.pkl").write_bytes(pickle.dumps({"split": splits, "annotations": annotations}))
    samples = listed(tmp_path, "dataset=poses", "dataset.manifest=ntu.pkl", "dataset.split=xview").catalog.samples
    assert [(s.group, s.split) for s in samples] == [("P001", "test"), ("P002", "train"), ("P003", "train")]


def write_game(folder, **style):
    """Each joint's x is its frame, its y its number and its z the player."""
    names = read_layout("nba29").joints
    keys = product(("007", "g2"), range(1, 60), (1, 2), enumerate([*names, "ball"]))
    rows = [(game, frame, player, name, frame + 0.5, joint, player) for game, frame, player, (joint, name) in keys]
    table = pd.DataFrame(rows, columns=["Game", "Frame", "Player", "Joint", "X", "Y", "Z"]).sample(
        frac=1, random_state=0
    )
    written(folder / "tracking.csv", "Exported 2025\n\n" + table.to_csv(index=False, **style) + "\n")
    written(folder / "events.csv", "game,frame,player,label\n007,20,1,Dribble\n007,3.0e+01,2,Rebound\ng2,25,2,Shot\n")


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
@pytest.mark.parametrize(("dataset", "firsts"), [("poses", [10, 20, 15]), ("poses_paper_windows", [16, 15, 17])])
def test_a_tracking_table_is_cut_into_windows_that_ignore_the_class(tmp_path, style, dataset, firsts):
    write_game(tmp_path, **style)
    found = listed(tmp_path, f"dataset={dataset}", "dataset.layout=nba29", "dataset.up=y")
    assert found.catalog.groups == ["007", "007", "g2"] and bool(found.settings.leak) == (dataset != "poses")
    windows = read(found.readers["skeleton"], *found.catalog.sources("skeleton"))
    for poses, first, player in zip(windows, firsts, (1, 2, 2), strict=True):
        assert poses.joints[0].tolist() == [[[first + t + 0.5, j, player] for j in range(29)] for t in range(21)]


def test_a_tracking_row_that_nearly_names_a_game_is_refused(tmp_path):
    write_game(tmp_path)
    (table := tmp_path / "tracking.csv").write_text(table.read_text().replace("g2", "G2", 1))
    found = listed(tmp_path, "dataset=poses", "dataset.layout=nba29")
    with pytest.raises(InputError, match=r"tracking.csv, line \d+: the game 'G2' looks like 'g2'"):
        read(found.readers["skeleton"], *found.catalog.sources("skeleton"))


def test_mirrored_copies_share_a_group(tmp_path):
    for name, joints in (("a/1", acted("wave", 0)), ("a/2", acted("wave", 1)), ("b/3", acted("wave", 0) * [-1, 1])):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.save(tmp_path / name, joints)
    assert read_dataset(listed(tmp_path, "dataset=poses"), []).catalog.groups == ["a/1.npy", "a/2.npy", "a/1.npy"]


def test_repair_mends_real_takes_and_spares_fast_motion(real_data):
    layout, rng = read_layout("kinect20"), np.random.default_rng(0)
    view = Joints(reader=PoseReader(layout), repair=True)
    for path in sorted(real_data.glob("data/utd_mhad/Skeleton/a1[347]_s?_t1_skeleton.mat")):  # Boxing and swings.
        clean = arrays.read_mat(path, layout).astype(np.float32)
        spoilt = clean + (rng.normal(0, 0.3, clean.shape) * (rng.random((*clean.shape[:2], 1)) < 0.1)).astype("f")
        before, after, harm = (
            np.linalg.norm(one - clean, axis=2) for one in (spoilt, *map(view.whole, (spoilt, clean)))
        )
        assert after.sum() < before.sum() / 3 and np.mean(harm > 0) < 0.015
    assert harm.size


def test_repair_leaves_a_fast_swing_alone():
    swing = acted("wave", 0, frames=40)
    swing[:, 9] = 1.5 + 0.7 * np.stack([np.sin(np.arange(40) / 2), np.cos(np.arange(40) / 2)], axis=1)
    assert np.array_equal(Joints(reader=PoseReader(read_layout("coco17")), repair=True).whole(swing), swing)
