"""Skeletons, wearables and shots through the real commands."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import savemat
from scipy.signal.windows import tukey

import actionbench
from tests.poses import acted, takes
from tests.videos import write_action

COURT = "dataset=court", "dataset.players=3", "dataset.takes=2", "protocol.folds=3"
STUDY = """
defaults: [minirocket, _self_]
steps: {rocket: {features: 168}}
ablations:
  wrist: {views: {joints: {pairs: [wrist]}}}
  neck: {views: {joints: {pairs: [neck]}}}
  both: {views: {joints: {pairs: [wrist, neck]}}}
"""
NEAREST = """
defaults: [shared/joints@_here_, _self_]
estimator: {_target_: sklearn.neighbors.KNeighborsClassifier, n_neighbors: 1, algorithm: brute}
"""


def write_poses(folder):
    for action, person, take, seed in takes():
        (folder / action / person).mkdir(parents=True, exist_ok=True)
        np.save(folder / action / person / f"{take}.npy", acted(action, seed))
    return "dataset=poses", f"dataset.root={folder}", "protocol.folds=2"


def test_the_joint_study_says_what_the_wrists_are_worth(project):
    project.write("conf/model/study.yaml", STUDY)
    output = project.call("run", *write_poses(project.folder / "poses"), "model=study,cnn3d_lstm", "ablation=all")
    assert "Skipped: poses has no video data, which cnn3d_lstm needs." in output
    assert "keep the accuracy of study: 100.0% against 100.0%" in output
    scores = project.leaderboard().set_index("ablation")["accuracy"]
    [effect] = [line.split() for line in output.splitlines() if line.startswith("wrist ")]
    assert float(effect[1]) == pytest.approx(100 * (scores["both"] - scores["neck"]), abs=0.06) and scores["neck"] < 0.9
    assert (
        len(list(project.runs.glob("figures/*-joints.svg"))) == len(list(project.runs.glob("figures/*-pairs.svg"))) == 1
    )


def test_a_long_pose_file_gets_a_timeline(project):
    project.call("run", *write_poses(project.folder / "poses"), "model=minirocket", "fold=0")
    first, second = sorted({action for action, *_ in takes()})
    parts = [acted(action, seed) for action in (first, second) for seed in range(3)]
    np.save(project.folder / "long.npy", np.concatenate(parts))
    timeline = actionbench.predict(project.records()[0], project.folder / "long.npy")
    assert timeline["end"].iloc[-1] == pytest.approx(sum(map(len, parts)) / 30, abs=1e-3) and len(timeline) > 1
    assert {first, second} == set(timeline["predicted"])


def test_utd_mhads_modalities_rank_together_fuse_and_predict(project):
    rng, root = np.random.default_rng(0), project.folder / "utd"
    root.mkdir()
    for action, person, take, seed in takes():
        name = f"a{1 + (action == 'wave')}_s{int(person[1]) + 1}_t{take + 1}"
        savemat(root / f"{name}_skeleton.mat", {"d_skel": acted(action, seed, "kinect20").transpose(1, 2, 0)})
        savemat(root / f"{name}_inertial.mat", {"d_iner": rng.normal([1, action == "wave", 0, 0, 0, 0], 0.1, (40, 6))})
        write_action(root / f"{name}_color.avi", "up" if action == "wave" else "down")
    data = "dataset=utd_mhad", f"dataset.root={root}", "protocol=official"
    output = project.call("run", *data, "model=skeleton_imu", "model.members=[minirocket,imu_svm,frame_difference]")
    board = project.leaderboard()
    assert len(board) == 5 and board["table"].nunique() == 1 and project.row("skeleton_imu")["accuracy"] == 1
    assert set(project.predictions()["group"]) == {"s2", "s4"} and "its site gives away" in output
    labels = actionbench.predict(project.records(model="skeleton_imu")[0], sorted(root.glob("a?_s2_*")))
    recorded = project.predictions(model="skeleton_imu").query("group == 's2'")
    assert np.allclose(labels["p_swipe_left"], recorded["p_swipe_left"], atol=1e-4)


def test_refitting_trains_on_the_validation_data_and_validates_without_it(project):
    project.write("conf/model/nearest.yaml", NEAREST)
    data = *write_poses(project.folder / "poses"), "model=nearest", "fold=0"
    for refit in ("true", "false"):
        project.call("run", *data, "protocol.folds=4", f"protocol.refit={refit}", f"results_dir={refit}")
    refitted, plain = (project.records(folder)[0] for folder in ("true", "false"))
    assert (refitted / "validation.csv").read_text() == (plain / "validation.csv").read_text()
    assert (refitted / "estimator.skops").stat().st_size > (plain / "estimator.skops").stat().st_size + 10_000


def test_limbs_combine_and_a_stream_gets_a_timeline_of_single_actions(project):
    project.call("run", *COURT, "model=imu_svm_limbs", "fold=all,final")
    assert project.row("imu_svm_limbs")["accuracy"] > 0.6 and "running_dribble" in set(
        project.predictions()["predicted"]
    )
    take = pd.read_csv(next(project.cache.glob("court/*/shoot/player00_take00.csv")))
    # The simulated take is moving at both ends, so it is eased out of rest and back.
    rest = take.median().mask(take.columns.str.contains("_g"), 0)
    eased = rest + (take - rest).mul(tukey(len(take), 0.5), axis=0)
    pd.concat([eased, pd.DataFrame([rest] * 96)] * 3).to_csv(project.folder / "game.csv", index=False)
    project.call("predict", next(project.runs.glob("models/*")), "game.csv", "-o", "timeline.csv")
    timeline = pd.read_csv(project.folder / "timeline.csv")
    assert np.allclose((timeline["start"] + timeline["end"]) / 2, [0.75, 4.25, 7.75], atol=0.4)

    project.call("check", *COURT)
    for name in ("signals", "skeletons"):
        assert (project.runs / f"check/court/{name}.png").exists()
        assert Image.open(project.runs / f"check/court/{name}.gif").n_frames > 20


def test_the_effects_point_at_the_true_causes_of_a_miss(project):
    project.draws = True
    project.call("run", "dataset=court_shots", "model=shot_svm", "ablation=all", "protocol=holdout", "dataset.takes=50")
    board = project.leaderboard().query("model == 'shot_svm'").set_index("ablation")
    assert board.loc["none", "roc_auc"] > 0.88 and set(board["ranked_by"]) == {"roc_auc"}
    causes = board.filter(like="no_", axis=0).query("effect < -0.08").index
    assert set(causes) == {"no_shooting_elbow", "no_upper_arm_to_trunk", "no_arm_acceleration"}
    assert len(list(project.runs.glob("figures/*-roc.svg"))) == 1


def test_one_shooter_gets_repeated_folds_a_caveat_and_key_frames(project):
    data = "dataset=court_shots", "dataset.players=1", "dataset.takes=40", "protocol.folds=2"
    output = project.call("run", *data, "model=shot_knn", "fold=all,final")
    assert len(project.records()) == 20 and "within that person" in output and "Permutation p" in output
    shot = shutil.copy(next(project.cache.glob("court/*/free_throws/*.npy")), project.folder / "shot.npy")
    assert "Hit probability" in project.call("predict", next(project.runs.glob("models/*")), shot, "-o", "shot.csv")
    assert pd.read_csv(project.folder / "shot.csv")[["start", "end"]].to_numpy().tolist() == [[0, 3]]
    assert np.asarray(Image.open(next(project.folder.glob("key_frames/shot-*.png")))).std() > 10
