"""What a table concludes, through the real commands."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

import actionbench
from actionbench.baselines.estimators import Calibrated
from actionbench.bench.statistics.tables import read_tables
from tests.commands import REPOSITORY

# 600 shots of 30 players, of which 58% are made.
SHOTS = "dataset=court_shots", "dataset.players=30", "dataset.takes=20"


@pytest.fixture(scope="module")
def shots(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shots")
    settings = *SHOTS, f"cache_dir={folder}", f"results_dir={folder}", "model=shot_knn", "fold=0"
    catalog = actionbench.datamodule(*settings).catalog
    return pd.Series(catalog.labels, catalog.ids) == "made", f"cache_dir={folder}"


def imported(project, shots, name, p_made, *overrides):
    made, cache = shots
    table = pd.DataFrame({"sample_id": made.index, "p_made": np.array(p_made), "p_missed": 1 - np.array(p_made)})
    table.to_csv(project.folder / f"{name}.csv", index=False)
    return project.call("import", f"{name}.csv", *SHOTS, cache, *overrides)


def test_ranks_follow_the_chosen_score_and_chance_has_none(project, shots):
    made, noise = shots[0], np.random.default_rng(0).random((3, 600))
    assert "No model beats chance, which has an AUC of 0.500" in imported(project, shots, "guess", noise[0])
    imported(project, shots, "timid", 0.6 + 0.2 * made + 0.1 * noise[1])  # Perfectly ordered, and always says made.
    output = imported(project, shots, "bold", np.where(noise[2] < 0.85, made, ~made) * 1.0)
    assert "timid leads" in output and "better than every other row" in output and "To detect 5 points" in output

    def ranks():
        return project.leaderboard().set_index("model")["rank"].fillna(0).to_dict()

    assert ranks() == {"timid": 1, "bold": 2, "guess": 3, "chance": 0}
    assert project.leaderboard().set_index("model")["beats_chance"].dropna().to_dict() == {
        "timid": True,
        "bold": True,
        "guess": False,
    }
    project.call("leaderboard", "runs", "rank_by=balanced_accuracy")
    project.call("leaderboard")
    assert ranks() == {"bold": 1, "timid": 2, "guess": 2, "chance": 0}
    assert actionbench.leaderboard(project.runs, rank_by="auto")["model"][0] == "timid"
    assert "Did you mean f1" in project.run("rank_by=f11", status=2)
    assert "cannot be ranked" in project.call("leaderboard", "--rank-by", "calibration_error", status=2)


def test_the_gate_tests_the_score_that_ranks_the_table(project, shots):
    noise = np.random.default_rng(0).random(600)
    imported(project, shots, "model", 0.6 + 0.2 * shots[0] + 0.1 * noise, "results_dir=before")
    imported(project, shots, "model", 0.6 + 0.1 * noise)
    assert "| REGRESSED | court_shots, kfold (simulated) | model | ROC AUC |" in project.call(
        "compare", "before", "runs", status=1
    )
    project.call("compare", "before", "runs", "rank_by=accuracy")


def test_one_split_and_one_seed_speak_of_the_fitted_models_only(project):
    sweep = *project.data, "protocol=holdout", "protocol.test=0.5", "model=optical_flow,frame_difference"
    output = project.call("run", *sweep)
    assert "these fitted models only" in output and "Of these fitted models, " in output
    assert "holds for that training set" in project.call("run", *sweep, "seed=1")
    assert "fitted models" not in project.run("results_dir=folds")


@pytest.mark.parametrize(("people", "refits"), [(3, True), (9, False)])
def test_few_groups_are_all_trained_on(project, people, refits):
    data = "dataset=court_shots", f"dataset.players={people}", "dataset.takes=12", "model=shot_svm", "fold=0"
    project.call("run", *data, "protocol=leave_one_group_out")
    project.call("run", *data, "protocol=leave_one_group_out", "protocol.refit=true", "results_dir=refit")
    assert (project.prediction_files() == project.prediction_files("refit")) == refits


def test_calibration_never_reverses_a_models_scores():
    rng = np.random.default_rng(0)
    for _ in range(20):
        features, labels = rng.normal(size=(140, 7)), rng.random(140) < 0.7
        model = Calibrated(SVC(C=3, class_weight="balanced")).fit(features[:90], labels[:90])
        calibrated, raw = model.predict_proba(features[90:])[:, 1], model.estimator_.decision_function(features[90:])
        assert roc_auc_score(labels[90:], calibrated) == pytest.approx(roc_auc_score(labels[90:], raw))
        assert abs(calibrated.mean() - labels[:90].mean()) < 0.1


def test_frozen_features_beat_every_row_from_scratch_on_jhmdb():
    tables = read_tables(REPOSITORY / "results" / "video")
    [table] = [one for one in tables if (one.spec.data.name, one.spec.split.protocol) == ("jhmdb", "kfold")]
    scratch = [row.rank for row in table.models if row.spec.pretraining == "none"]
    assert len(scratch) > 8 and min(scratch) > next(row.rank for row in table.models if row.name == "dinov2_flow")
