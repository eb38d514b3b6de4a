import shutil

import numpy as np
import pandas as pd
from scipy.special import softmax

import actionbench
from actionbench.baselines.fusion import fit_weights, fused

MEMBERS = "frame_difference", "optical_flow"


def probabilities(table):
    return table.filter(regex="^p_").to_numpy()


def test_weights_follow_the_validation_data():
    rng = np.random.default_rng(0)
    targets = rng.integers(4, size=3000)
    # With a unit of noise, scores of twice the signal are the true log-odds.
    informed = softmax(2 * (2 * np.eye(4)[targets] + rng.normal(size=(3000, 4))), axis=1)
    guessing = softmax(2 * rng.normal(size=(3000, 4)), axis=1)
    assert np.allclose(fit_weights([informed, guessing], targets), [1, 0], atol=0.1)
    assert fit_weights([informed[:0], guessing[:0]], targets[:0]) == [0.5, 0.5]
    assert np.allclose(fused([np.array([[0.8, 0.2]]), np.array([[0.5, 0.5]])], [0.5, 0.5]), [[2 / 3, 1 / 3]])


def test_records_fuse_without_their_data_and_test_labels_choose_nothing(project):
    project.own_clips()
    project.run(f"model={','.join(MEMBERS)}")
    shutil.rmtree(project.clips)
    spoilt = shutil.copytree(project.runs, project.folder / "spoilt")
    for file in spoilt.glob("records/*/predictions.csv"):
        pd.read_csv(file).assign(label="up").to_csv(file, index=False)
    for folder in ("runs", "spoilt"):
        project.call("fuse", *MEMBERS, "--name", "both", "--results-dir", folder)
    assert project.row("both")["accuracy"] > 0.8
    assert np.array_equal(*(probabilities(project.predictions(folder, "both")) for folder in ("runs", "spoilt")))
    assert "Did you mean optical_flow?" in project.call("fuse", "frame_difference", "optical_flw", status=2)


def test_a_fusion_runs_its_members_and_predicts_on_its_own(project):
    fusion = "model=two_stream", "model.members=[optical_flow,frame_difference_net]"
    project.run(*fusion, "fold=0,final", "robustness=frozen")
    [record] = project.records(model="two_stream")
    assert len(project.records()) == 3 and len(list(record.glob("conditions/*.csv"))) == 1
    recorded = project.predictions(model="two_stream")
    alone = shutil.move(record, project.folder / "alone")
    final = shutil.move(next(project.runs.glob("models/*two_stream*")), project.folder / "final")
    shutil.rmtree(project.runs)
    paths = [project.clips / name for name in recorded["sample_id"]]
    assert np.allclose(probabilities(actionbench.predict(alone, paths)), probabilities(recorded), atol=1e-4)
    assert (actionbench.predict(final, paths)["predicted"] == recorded["label"]).mean() > 0.8


def test_rows_of_other_folds_do_not_fuse(project):
    project.run()
    project.run("model=optical_flow", "protocol.folds=2")
    assert "have not run on the same data, folds and seed" in project.call("fuse", *MEMBERS, status=2)
