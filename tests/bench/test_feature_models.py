import re

import numpy as np
import pandas as pd
import pytest

import actionbench
from actionbench.bench.config.sweep import Composer
from actionbench.bench.records.record import Record
from actionbench.bench.running.planning.plan import plan
from actionbench.datamodules.errors import InputError
from tests.baselines.golden import check_golden
from tests.commands import Project

COMPOSER = Composer()


def write_features(root, people):
    """Only the order of the steps tells the two classes apart."""
    for person in people:
        rng = np.random.default_rng(person)
        for label, sign in (("up", 1), ("down", -1)):
            (root / label / f"p{person}").mkdir(parents=True)
            for take in range(3):
                ramp = sign * np.linspace(-1, 1, rng.integers(5, 30))[:, None]
                np.save(root / label / f"p{person}" / f"{take}.npy", ramp + rng.normal(0, 0.3, (len(ramp), 6)))
    return root


def fitted(folder, *overrides):
    folders = f"results_dir={folder}/runs", f"cache_dir={folder}/cache"
    common = "dataset=features", "protocol=holdout", "protocol.test=0.4", "trainer.precision=fp32", "threads=1"
    [job] = plan(COMPOSER, COMPOSER.sweep([*common, *folders, *overrides]))
    job.fit(0, on_epoch=lambda epoch: None)
    return job, job.results.place(job.spec, 0)


def probabilities(table):
    return table.filter(regex="^p_").to_numpy()


@pytest.mark.parametrize("name", COMPOSER.options("model/features"))
def test_a_model_learns_saves_loads_and_predicts_the_same(name, tmp_path, request):
    root = write_features(tmp_path / "data", range(6))
    job, place = fitted(
        tmp_path, f"dataset.root={root}", f"model={name}", "trainer.max_epochs=12", "trainer.batch_size=6"
    )
    recorded, predictor = Record.read(place).predictions, actionbench.load(place)
    assert job.spec.model == name and (recorded["predicted"] == recorded["label"]).all()
    files = [root / sample for sample in recorded["sample_id"]]
    assert np.allclose(probabilities(predictor.predict(files)), probabilities(recorded), atol=1e-4)
    assert np.allclose(predictor.probabilities(np.load(files[0])), probabilities(recorded)[0], atol=1e-4)
    np.save(tmp_path / "long.npy", np.load(files[0]).repeat(50, axis=0))
    assert predictor.predict(tmp_path / "long.npy")["predicted"].tolist() == [recorded["label"][0]]
    with pytest.raises(InputError, match="5 dimensions, where 6 are expected"):
        predictor.probabilities(np.ones(5))
    check_golden(f"features/{name}", job, probabilities(recorded)[:4], request.config.getoption("--update-golden"))


def test_each_row_of_a_matrix_is_labelled(tmp_path):
    matrix = np.random.default_rng(0).normal(0, 0.1, (30, 4)) + np.arange(30)[:, None] % 2
    np.save(tmp_path / "x.npy", matrix)
    (tmp_path / "manifest.csv").write_text("path,label\n" + "".join(f"v{i},c{i % 2}\n" for i in range(30)))
    predictor = actionbench.load(
        fitted(tmp_path, f"dataset.root={tmp_path}", "dataset.matrix_file=x.npy", "model=probe")[1]
    )
    for count in (1, 2, 30):
        np.save(tmp_path / "new.npy", matrix[:count])
        labels = predictor.predict(tmp_path / "new.npy")
        assert list(zip(labels["start"], labels["predicted"], strict=True)) == [(i, f"c{i % 2}") for i in range(count)]


def test_a_backbone_is_a_setting_of_the_probe_on_video_only():
    assert COMPOSER.resolve(["dataset=clips", "model=probe", "model.backbone=x"])["model"]["backbone"] == "x"
    with pytest.raises(InputError, match=r"no setting model\.backbone"):
        COMPOSER.resolve(["dataset=features", "model=probe", "model.backbone=x"])


def test_a_growing_dataset_is_checked_run_and_keeps_its_folds(tmp_path):
    project = Project(tmp_path / "project", None)
    root = write_features(project.folder / "data", range(2, 8))
    data = "dataset=features", f"dataset.root={root}", "protocol.folds=2", "protocol.refit=false", "model=probe"
    assert "protocol.extend" not in project.call("run", *data, "dataset.extractor=I3D", "threads=1")
    assert project.row("probe")["pretraining"] == "I3D (features computed elsewhere)"
    assert "The features were computed elsewhere" in (project.runs / "leaderboard.md").read_text()
    [file], before = (project.runs / "folds").iterdir(), project.predictions()
    saved = file.read_bytes()

    write_features(root, [0, 1, 8, 9])
    [override] = re.findall(r"protocol\.extend=\S+", project.call("check", *data))
    assert override == f"protocol.extend=runs/folds/{file.name}"
    assert (project.runs / "check" / "features" / "features.png").exists()
    output = project.call("run", *data, override, "threads=1")
    assert "36 samples keep their roles, 24 are new and 0 are gone" in output and "protocol.extend" not in output
    tested_in = project.predictions().groupby("sample_id")["fold"]
    assert (tested_in.nunique() == 1).all() and (tested_in.size()[before["sample_id"]] == 2).all()
    slices = pd.read_csv(project.runs / "slice_scores.csv").query("model == 'probe' and column == 'in_extended_folds'")
    assert dict(zip(slices["value"], slices["samples"], strict=True)) == {"yes": 36, "no": 24}
    assert file.read_bytes() == saved
