import shutil

import pytest

from tests.bench.test_resume import FAILING, FLAKY
from tests.commands import Project
from tests.videos import write_action

WORSE = "model.estimator._target_=sklearn.dummy.DummyClassifier", "~model.estimator.C", "~model.estimator.gamma"
MODELS = "model=optical_flow,frame_difference"


@pytest.fixture(scope="module")
def baseline(tmp_path_factory, clips):
    project = Project(tmp_path_factory.mktemp("baseline") / "project", clips)
    project.run(MODELS)
    return project.runs


def test_an_unchanged_rerun_passes_and_small_data_is_named(project, baseline):
    project.run(MODELS)
    summary = project.call("compare", baseline, "runs")
    assert summary.startswith("## actionbench: no regression") and summary.count("| passed |") == 2
    assert "too small to detect" in summary


def test_a_model_made_worse_fails_unless_tolerated(project, baseline):
    project.run("model=optical_flow", *WORSE)
    project.run()
    summary = project.call("compare", baseline, "runs", status=1)
    assert "| REGRESSED | clips, kfold | optical_flow |" in summary and summary.count("| passed |") == 1
    project.call("compare", baseline, "runs", "--tolerance", "0.7")
    project.call("compare", "runs", baseline)


def test_missing_and_failed_rows_fail(project, baseline):
    project.run()
    assert "| MISSING | clips, kfold | optical_flow |" in project.call("compare", baseline, "runs", status=1)
    shutil.copytree(baseline, project.runs, dirs_exist_ok=True)
    project.write("flaky.py", FAILING)
    project.write("conf/model/flaky.yaml", FLAKY)
    project.run("model=flaky", status=1)
    assert "| FAILED | clips, kfold | flaky |" in project.call("compare", baseline, "runs", status=1)


def test_other_folds_or_data_are_refused(project, baseline):
    project.run(MODELS, "protocol.seed=5", "protocol.folds=2", "results_dir=folds")
    assert "different folds" in project.call("compare", baseline, "folds", status=2)
    write_action(project.own_clips() / "up/person0/0.mp4", "up", count=14)
    project.run(MODELS)
    assert "different data" in project.call("compare", baseline, "runs", status=2)
    assert "no finished row" in project.call("compare", "clips", "runs", status=2)
