"""What a release stored opens in every later one, with the same numbers."""

import shutil
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import actionbench
from tests.commands import Project

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))
MODELS = [
    (archive, Path(name).stem)
    for archive in ARCHIVES
    for name in sorted(ZipFile(archive).namelist())
    if name.startswith("expected/") and "-" in name
]
FILES = {"clips": "clips", "court": "takes", "court_shots": "shots"}


@pytest.fixture
def stored(archive, tmp_path, monkeypatch):
    project = Project(tmp_path / "project", tmp_path / "project" / "clips")
    shutil.unpack_archive(archive, project.folder)
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield project
    sys.modules.pop("my_models", None)


@pytest.mark.parametrize(("archive", "model"), MODELS, ids=[f"{a.stem}-{model[:-17]}" for a, model in MODELS])
def test_a_saved_model_predicts_as_it_did(stored, model):
    [folder] = stored.runs.glob(f"*/{model}")
    found = actionbench.predict(folder, FILES[model.partition("-")[0]], trust=["my_models"])
    expected = pd.read_csv(f"expected/{model}.csv")

    assert found["path"].tolist() == expected["path"].tolist()
    # The frozen encoder ran in bf16, which other processors round differently or lack.
    tolerance = 0.02 if "dinov2" in model or "frozen" in model else 1e-3
    assert np.allclose(found.filter(regex="^p_"), expected.filter(regex="^p_"), atol=tolerance)


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.stem)
def test_records_give_the_scores_that_they_did(stored):
    stored.call("leaderboard")
    tables = stored.leaderboard(), pd.read_csv("expected/leaderboard.csv")
    found, expected = (table.set_index(["dataset", "model"]).sort_index() for table in tables)

    scores = ["accuracy", "f1", "balanced_accuracy", "roc_auc", "train_seconds"]
    pd.testing.assert_frame_equal(found[scores], expected[scores])
    assert "frozen" in (stored.runs / "condition_scores.csv").read_text()


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.stem)
def test_a_folds_file_gives_the_folds_that_it_did(stored):
    [file] = stored.runs.glob("folds/clips-*.csv")
    stored.run("protocol.folds=2", f"protocol.folds_file={file}", "results_dir=again")

    [old, *_], [new, *_] = stored.records(model="optical_flow"), stored.records("again")
    assert stored.record(new)["entry"]["split"]["digest"] == stored.record(old)["entry"]["split"]["digest"]
    assert stored.record(new)["entry"]["data"]["digest"] == stored.record(old)["entry"]["data"]["digest"]
