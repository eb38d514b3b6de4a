"""Listing opens no video, so empty files in the real layouts will do."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest

from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.court import dataset as court
from actionbench.datamodules.court.motion import ACTIONS, JOINTS, Style, perform
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.multimodal import ntu
from actionbench.datamodules.video import read_frames
from actionbench.datamodules.video.datasets import b3d, clips, hmdb, ntu_rgb, spacejam, ucf


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def facts(samples):
    return [(sample.label, sample.group, sample.split) for sample in samples]


def test_class_folders_ignore_litter_and_sort_classes_naturally(tmp_path):
    litter = ["1/.DS_Store", "1/._a.mp4", "1/Thumbs.db", "README.md", "__MACOSX/1/a.mp4", ".git/x/a.mp4"]
    catalog = Catalog(clips.list_samples(tree(tmp_path, "1/a.mp4", "10/a.MOV", "2/a.avi", *litter)))
    assert catalog.classes == ["1", "2", "10"] and len(catalog) == 3


def test_split_folders_and_group_folders(tmp_path):
    tree(tmp_path, "Train/shot/ann/1.mp4", "validation/shot/bob/1.mp4", "test/pass/cy/1.mp4")
    assert sorted(facts(clips.list_samples(tmp_path))) == [
        ("pass", "cy", "test"),
        ("shot", "ann", "train"),
        ("shot", "bob", "val"),
    ]


def test_groups_from_a_pattern_or_from_well_known_names(tmp_path):
    tree(tmp_path, "Dunk/v_Dunk_g03_c01.avi", "jump/My_film_jump_f_cm_np1_le_bad_2.avi")
    assert [sample.group for sample in clips.list_samples(tmp_path)] == ["Dunk_g03", "My_film"]
    assert [sample.group for sample in clips.list_samples(tmp_path, group_pattern=r"/(\w)")] == ["v", "M"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["train/Shot/a.mp4", "test/shot/b.mp4"], "looks like"),
        (["shot/a.mp4", "b.mp4"], "in no class folder"),
        (["train/shot/a.mp4", "pass/b.mp4"], "mixes split folders"),
        (["notes.txt"], "no video files"),
    ],
)
def test_unclear_folders_are_refused(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        clips.list_samples(tree(tmp_path, *names))


def test_hmdb_groups_span_classes_and_official_lists_are_found_beside_it(tmp_path):
    names = ["Best_run_run_f_cm_np1_le_med_1.avi", "Other_run_u_nm_np2_fr_goo_0.avi"]
    root = tree(tmp_path / "hmdb", "kick_ball/Best_run_kick_ball_f_cm_np1_ba_bad_3.avi", *(f"run/{n}" for n in names))
    (tmp_path / "splits").mkdir()
    (tmp_path / "splits" / "run_test_split2.txt").write_text(f"{names[0]} 1 \n{names[1]} 2 \n")
    assert facts(hmdb.list_samples(root, split=2)) == [
        ("kick_ball", "Best_run", ""),
        ("run", "Best_run", "train"),
        ("run", "Other", "test"),
    ]


def test_ucf101_and_ucf11_restart_groups_in_each_class(tmp_path):
    root = tree(tmp_path / "a", "Dunk/v_Dunk_g01_c01.avi", "HandstandPushups/v_HandStandPushups_g01_c02.avi")
    (root / "trainlist01.txt").write_text("Dunk/v_Dunk_g01_c01.avi 9\r\n")
    (root / "testlist01.txt").write_text("HandstandPushups/v_HandStandPushups_g01_c02.avi\r\n")
    assert facts(ucf.list_samples(root)) == [
        ("Dunk", "Dunk_g01", "train"),
        ("HandstandPushups", "HandstandPushups_g01", "test"),
    ]
    root = tree(
        tmp_path / "b", "basketball/v_shooting_01/v_shooting_01_02.avi", "dog/v_walk_dog_01/v_walk_dog_01_01.mpg"
    )
    assert facts(ucf.list_samples(root)) == [("basketball", "basketball_g01", ""), ("dog", "dog_g01", "")]


def test_ntu_splits_versions_and_subsets(tmp_path):
    takes = ["S001C001P001R001A001", "S002C002P003R001A060", "S018C003P045R002A063", "S019C001P041R001A064"]
    tree(tmp_path, *(f"nturgb+d_rgb/{take}_rgb.avi" for take in takes))

    def sides(**options):
        return [sample.split for sample in ntu_rgb.list_samples(tmp_path, **options)]

    assert sides() == ["train", "test", "train", "test"]
    assert sides(split="cross_setup") == ["test", "train", "train", "test"]
    assert sides(version=60, split="cross_view") == ["test", "train"]
    assert facts(ntu_rgb.list_samples(tmp_path, actions="basketball")) == [
        ("shoot at the basket", "P045", "train"),
        ("bounce ball", "P041", "test"),
    ]
    assert len(sides(actions=[1, "A060"])) == 2
    with pytest.raises(InputError, match="only NTU 120"):
        sides(version=60, actions="basketball")
    assert (len(set(ntu.ACTIONS)), len(ntu.TRAINING_PERFORMERS)) == (120, 53)


def test_spacejam_copies_share_their_originals_group(tmp_path):
    keys = ["0000001", "0000001_flipped", "0000001_flipped_rotate_30", "0000002", "0000003"]
    tree(tmp_path, *(f"examples/{key}.mp4" for key in keys))
    (tmp_path / "annotation_dict.json").write_text(json.dumps({keys[0]: 4, keys[1]: 4, keys[3]: 9, keys[4]: 10}))
    assert [(s.label, s.group, s.is_copy) for s in spacejam.list_samples(tmp_path)] == [
        ("shoot", "0000001", False),
        ("shoot", "0000001", True),
        ("shoot", "0000001", True),
        ("walk", "0000002", False),
    ]


def test_real_spacejam_labels(real_data, tmp_path):
    root = shutil.copytree(real_data / "data" / "spacejam", tmp_path / "spacejam", copy_function=shutil.copyfile)
    samples = spacejam.list_samples(root)
    assert len(samples) == 37_085 + 2 and sum(sample.is_copy for sample in samples) == 4_528 + 2
    assert list(json.loads((root / "labels_dict.json").read_text()).values())[:10] == spacejam.CLASSES


def test_real_jhmdb_has_155_source_videos(real_data):
    groups = Counter(sample.group for sample in hmdb.list_samples(real_data / "data" / "jhmdb_sports"))
    assert (groups.total(), len(groups)) == (453, 155)


def test_b3d_without_a_manifest_shows_lines_that_work(tmp_path):
    tree(tmp_path, "videos/a.mp4", "videos/b.mp4")
    with pytest.raises(InputError, match="no action labels") as refusal:
        b3d.list_samples(tmp_path)
    (tmp_path / "manifest.csv").write_text(str(refusal.value).split("\n", 1)[1])
    assert [sample.group for sample in b3d.list_samples(tmp_path)] == ["videos/a.mp4", "videos/b.mp4"]


def test_court_writes_seeded_real_videos(tmp_path):
    [samples, again, other] = [
        court.list_samples(tmp_path / name, 1, 1, seed) for name, seed in zip("abc", (0, 0, 1), strict=True)
    ]
    first, second, third = (read_frames(listed[0].sources["video"].path) for listed in (samples, again, other))
    assert [sample.label for sample in samples] == list(ACTIONS)
    assert first.shape == (24, 96, 96, 3) and np.array_equal(first, second) and not np.array_equal(first, third)


def test_court_replaces_a_truncated_file(tmp_path):
    path = court.list_samples(tmp_path, 1, 1, 0)[0].sources["video"].path
    whole = path.read_bytes()
    path.write_bytes(whole[:-200])
    court.list_samples(tmp_path, 1, 1, 0)
    assert path.read_bytes() == whole


def test_court_version_follows_its_pictures(tmp_path):
    samples = court.list_samples(tmp_path, 1, 1, 0)
    extent = [np.load(sample.sources["skeleton"].path).std() for sample in samples[:3]]
    brightness = read_frames(samples[0].sources["video"].path).std()
    assert (court.VERSION, [*extent, brightness]) == (2, pytest.approx([0.5329, 0.5119, 0.5658, 27.99], rel=0.002))


@pytest.mark.parametrize("action", ACTIONS)
def test_court_bones_keep_their_length(action):
    rng, (upper, lowers) = np.random.default_rng(1), ACTIONS[action]
    joints = perform(upper, lowers[-1], Style.draw(rng), rng, np.arange(24) / 16).joints
    for start, end in (("shoulder", "elbow"), ("elbow", "wrist"), ("hip", "knee"), ("knee", "ankle")):
        bone = joints[:, JOINTS.index(f"left_{start}")] - joints[:, JOINTS.index(f"left_{end}")]
        assert np.ptp(np.linalg.norm(bone, axis=1)) < 1e-9
