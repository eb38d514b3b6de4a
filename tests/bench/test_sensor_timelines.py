"""What `predict` makes of long sensor recordings."""

import numpy as np
import pandas as pd
import pytest

import actionbench
from actionbench.bench.tasks.clip.pieces import cut
from actionbench.datamodules.base.reader import Durations
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.imu.reader import ImuReader
from tests.commands import Project
from tests.datamodules.test_wearables import STATED

READER = ImuReader(("sensor",), 50, "m/s2", "rad/s")


def write(path, *bouts, seed=0):
    """Each bout is its seconds and how strongly it moves, or None for a gap."""
    strength = np.concatenate([np.full(50 * seconds, level, float) for seconds, level in bouts])
    times = np.arange(len(strength)) / 50
    values = np.random.default_rng(seed).normal([0, 0, 9.8, 0, 0, 0], 0.02, (len(times), 6))
    table = pd.DataFrame(
        values + (strength * np.sin(12 * times))[:, None], columns=["ax", "ay", "az", "gx", "gy", "gz"]
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    table.assign(time=times).dropna().to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("windows") / "project", None)
    for person in range(4):
        for label, level in (("stand", 0), ("walk", 3)):
            write(project.folder / f"data/{label}/p{person}/take.csv", (8, level), seed=person + 9 * level)
    project.call(
        "run", *STATED, "dataset.root=data", "dataset.window=2", "model=imu_tree", "protocol.folds=2", "fold=final"
    )
    return next(project.runs.glob("models/*"))


def test_a_model_of_windows_labels_every_moment_that_has_readings(model, tmp_path, caplog):
    write(tmp_path / "day.csv", (10, 0), (10, 3), (5, None), (10, 3), (5, 0))
    write(tmp_path / "still.csv", (20, 0))
    labels = actionbench.predict(model, tmp_path)
    assert labels["predicted"].tolist() == ["stand", "walk", "walk", "stand", "stand"]
    assert np.allclose(labels[["start", "end"]], [[0, 10], [10, 20], [25, 35], [35, 40], [0, 20]], atol=0.6)
    assert "20.00-25.00 s" in caplog.text


def test_a_model_with_a_gyroscope_refuses_a_file_without_one(model, tmp_path):
    pd.read_csv(write(tmp_path / "a.csv", (2, 3))).drop(columns=["gx", "gy", "gz"]).to_csv(tmp_path / "a.csv")
    with pytest.raises(InputError, match="no columns gx"):
        actionbench.predict(model, tmp_path / "a.csv")


def test_too_many_windows_are_refused(model, tmp_path):
    table = pd.read_csv(write(tmp_path / "a.csv", (2, 3)))
    pd.concat([table, table.assign(time=table["time"] + 20_000)]).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match=r"a\.csv.*800,080 windows, and the limit is 500,000"):
        actionbench.predict(model, tmp_path / "a.csv", window=0.05)


@pytest.mark.parametrize(
    ("typical", "longest", "strength", "covered"), [(2, 3, 3, 2), (2, 3, 0, 62), (2, 2, 3, 62), (15, 25, 3, 62)]
)
def test_only_a_model_of_single_actions_leaves_rests_out(tmp_path, typical, longest, strength, covered):
    pieces = cut(
        Source(write(tmp_path / "a.csv", (30, 0), (2, strength), (30, 0))), READER, Durations(typical, longest), None
    )
    assert sum(piece.end - piece.start for piece in pieces) == pytest.approx(covered, abs=0.5)


def test_recordings_without_a_gyroscope_train_a_model_that_never_sees_rotation(tmp_path):
    project = Project(tmp_path / "project", None)
    for person in range(4):
        for label, level in (("stand", 0), ("walk", 3)):
            path = write(project.folder / f"data/{label}/p{person}/take.csv", (2, level), seed=person + 9 * level)
            pd.read_csv(path).drop(columns=["gx", "gy", "gz"]).to_csv(path, index=False)
    project.call("run", *STATED, "dataset.root=data", "model=imu_tree", "protocol.folds=2", "fold=final")
    labels = actionbench.predict(
        next(project.runs.glob("models/*")), [path, write(tmp_path / "full.csv", (2, 3), seed=30)]
    )
    assert labels["predicted"].tolist() == ["walk", "walk"]
    assert labels["p_walk"].nunique() == 1


def test_check_describes_a_single_recording(tmp_path):
    project = Project(tmp_path / "project", None)
    write(project.folder / "data/walk/take.csv", (2, 3))
    assert "1 readable, 0 broken" in project.call("check", *STATED, "dataset.root=data", status=1)
