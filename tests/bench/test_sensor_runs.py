"""Runs on loggers' exports, and on data without a gyroscope."""

import re

import numpy as np
import pandas as pd

import actionbench
from tests import sensors
from tests.commands import Project
from tests.sensors import axes, motion, save

TIMES = np.arange(50) / 50
QUICK = "dataset=imu", "protocol.folds=2", "protocol.refit=false", "threads=1"


def write(root, form):
    for seed in range(16):
        label, strength = ("run", 1.3) if seed % 2 else ("walk", 1)
        form(root / label / f"p{seed // 4}" / f"take{seed:02}", TIMES, motion(TIMES, seed, strength))
    return f"dataset.root={root}"


def test_two_forms_give_the_same_folds_and_scores_and_a_model_reads_every_form(tmp_path):
    project, found = Project(tmp_path / "project", None), []
    for form in (sensors.plain, sensors.metamotion):
        sweep = *QUICK, write(tmp_path / form.__name__, form), "model=imu_naive_bayes", "ablation=no_selection"
        project.call("run", *sweep, f"results_dir={form.__name__}")
        table = project.predictions(form.__name__)
        found.append(table.assign(sample_id=table["sample_id"].str.extract(r"(.*take\d\d)")))
    pd.testing.assert_frame_equal(*found, atol=1e-4)

    model, values = actionbench.load(project.records("metamotion")[0]), motion(TIMES, 99, 1.15)
    for name, form in sensors.FORMS.items():
        form(tmp_path / "new" / name / "take", TIMES, values)
    labels = model.predict([tmp_path / "new", *(tmp_path / "new/two_files").iterdir()])
    assert len(labels) == len(sensors.FORMS)
    np.testing.assert_allclose(labels["p_run"], model.probabilities(values)["run"], atol=1e-4)


def test_without_a_gyroscope_only_what_needs_one_is_skipped(tmp_path):
    def accelerometer(take, times, values):
        save(take.with_suffix(".csv"), {"time": times}, axes("{} (m/s2)"), values[:, :3])

    project = Project(tmp_path / "project", None)
    project.write("conf/model/upright.yaml", "defaults: [imu_tree, _self_]\nviews: {features: {frame: world}}")
    project.write("conf/model/both.yaml", "members: [imu_tree, imu_svm]")
    project.write("conf/model/needy.yaml", "members: [imu_tree, upright]")
    data = *QUICK, write(tmp_path / "data", accelerometer)
    output = project.call("run", *data, "model=both,needy,stgcn")
    assert "imu has no gyroscope, which upright needs" in output and "Skipped: needy on imu" in output
    assert set(project.leaderboard()["model"]) - {"chance"} == {"imu_tree", "imu_svm", "both"}
    output = project.call("run", *data, "model=imu_cnn", "ablation=world_frame", status=2)
    assert "imu has no gyroscope, which imu_cnn with ablation=world_frame needs" in output


def test_check_shows_how_each_column_is_read(tmp_path):
    project = Project(tmp_path / "project", None)
    sensors.metamotion(project.folder / "data/walk/a", TIMES, motion(TIMES))
    sensors.xsens_dot(project.folder / "data/walk/b", TIMES, motion(TIMES, 1))
    output = re.sub(" +", " ", project.call("check", "dataset=imu", "dataset.root=data", status=1))
    for line in (
        "epoch (ms) the clock, in ms",
        "y-axis (deg/s) rotation y, in deg/s by the header",
        "time (01:00), elapsed (s) not read",
        "b.csv Gyr_Z rotation z, in deg/s by Xsens DOT",
    ):
        assert line in output
