import json
from contextlib import ExitStack

import numpy as np
import pandas as pd
import wandb
from wandb.proto.wandb_internal_pb2 import Record

from actionbench.bench.running.launching.launch import claim_slot, first_gpu
from actionbench.bench.running.tracking.wandb_tracker import WandbTracker
from tests.bench.test_resume import FAILING, FLAKY


def test_every_launcher_gives_the_same_leaderboard(project):
    sweep = project.with_example().sweep("-m", "model=frame_gru,motion_forest", "protocol.folds=2", "threads=1")
    project.call("run", *sweep)
    project.shell("run", *sweep, "fold=0,1", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "results_dir=joblib")
    project.shell("run", *sweep, "hydra/launcher=submitit_local", "results_dir=sub")
    for results in ("joblib", "sub"):
        assert project.prediction_files(results) == project.prediction_files()
        assert project.leaderboard(results).iloc[:, :30].equals(project.leaderboard().iloc[:, :30])


SEES_GPUS = """
import os
from sklearn.dummy import DummyClassifier

class SeesGpus(DummyClassifier):
    def fit(self, features, labels):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "5,7"
        return super().fit(features, labels)
"""


def test_submitits_local_jobs_see_the_gpus_that_the_user_chose(project):
    project.write("sees.py", SEES_GPUS)
    project.write(
        "conf/model/sees.yaml",
        "defaults: [frame_difference, _self_]\nablations: {sees: {estimator: {_target_: sees.SeesGpus}}}",
    )
    sweep = project.sweep("model=sees", "ablation=sees", "fold=0", "hydra/launcher=submitit_local")
    project.shell("run", *sweep, CUDA_VISIBLE_DEVICES="5,7")
    assert len(project.records()) == 1


def test_a_killed_joblib_job_takes_no_other_with_it(project):
    project.write("flaky.py", FAILING.replace('raise MemoryError("out of luck")', "os.kill(os.getpid(), 9)"))
    project.write("conf/model/flaky.yaml", FLAKY)
    sweep = project.sweep(
        "model=flaky,frame_difference", "protocol.folds=2", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"
    )
    assert "flaky, fold 1: TerminatedWorkerError" in project.shell("run", *sweep, status=1)
    assert project.row("frame_difference")["status"] == "complete"


def test_ddp_in_a_multirun_predicts_each_sample_once(project):
    (project.own_clips() / "up" / "person0" / "0.mp4").unlink()
    sweep = project.sweep("-m", "model=frame_difference,frame_difference_net", "protocol.folds=2", "trainer.devices=2")
    output = project.shell("run", *sweep, "trainer.strategy=ddp", "trainer.accelerator=cpu")
    assert (
        output.count("35 samples, 3 classes") == 1
        and "Initializing distributed" not in output
        and "Warning" not in output
    )
    tested = project.predictions(model="_net")["sample_id"]
    assert len(tested) == tested.nunique() == 35
    for record in project.records(model="_net"):
        assert pd.read_csv(record / "curve.csv").dropna()["epoch"].tolist() == [1, 2]


def test_jobs_side_by_side_get_their_own_gpus(tmp_path):
    with ExitStack() as stack:
        slots = [stack.enter_context(claim_slot(tmp_path, 4)) for _ in range(4)]
    assert [first_gpu(slot, 1, 4) for slot in slots] == [0, 1, 2, 3]
    assert [first_gpu(slot, 2, 4) for slot in slots] == [0, 2, 0, 2]
    assert [first_gpu(slot, 1, 0) for slot in slots] == [0, 0, 0, 0]


def read_wandb(folder):
    """The client's log: a 7-byte header, then 32 KiB blocks of chunks that each have a 7-byte header."""
    [file] = folder.glob("*.wandb")
    data, at, pending, records = file.read_bytes(), 7, b"", []
    while at + 7 <= len(data):
        if -at % 32768 < 7 and at % 32768:
            at += -at % 32768
            continue
        size, kind = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6]
        pending += data[at + 7 : at + 7 + size]
        at += 7 + size
        if kind in (1, 4):
            records.append(Record.FromString(pending))
            pending = b""
    history = [
        {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in record.history.item}
        for record in records
        if record.HasField("history")
    ]
    [exit_code] = [record.exit.exit_code for record in records if record.HasField("exit")]
    return next(record.run for record in records if record.HasField("run")), history, exit_code


def test_wandb_gets_one_run_per_fold_with_the_right_exit_code(project):
    project.write("flaky.py", FAILING)
    project.write("conf/model/flaky.yaml", FLAKY)
    sweep = project.sweep("model=frame_difference_net,flaky", "protocol.folds=2", "logger=wandb", "logger.mode=offline")
    project.shell("run", *sweep, status=1, HOME=str(project.folder))
    runs = {}
    for folder in (project.runs / "wandb").glob("offline-run-*"):
        run, history, exit_code = read_wandb(folder)
        runs[run.display_name] = run, history, exit_code, folder
    assert len(runs) == 5 and [name[:17] for name, found in runs.items() if found[2]] == ["clips-flaky-fold1"]

    groups = set()
    for record in project.records(model="_net"):
        run, history, _, folder = runs[record.name]
        groups.add(run.run_group)
        stored = pd.read_csv(record / "predictions.csv")
        assert {item.key: json.loads(item.value_json) for item in run.config.update}["config"]["model"]["lr"] == 3e-3
        assert [row["epoch"] for row in history if "val_loss" in row] == [1, 2]
        assert history[-1]["test/accuracy"] == (stored["label"] == stored["predicted"]).mean()
        [matrix] = folder.rglob("confusion_matrix*.table.json")
        assert sum(row[-1] for row in json.loads(matrix.read_text())["data"]) == len(stored)
    assert len(groups) == 1
    [table] = runs["leaderboard"][3].rglob("leaderboard*.table.json")
    assert [row[2] for row in json.loads(table.read_text())["data"]] == project.leaderboard()["model"].tolist()


def test_wandbs_confusion_matrix_holds_every_cell_of_many_classes(monkeypatch):
    monkeypatch.setattr(wandb.Table, "MAX_ROWS", 100)  # Its own limit of 10,000, made quick to pass.
    truth, predicted = np.random.default_rng(0).integers(120, size=(2, 300))
    confusion = np.bincount(120 * truth + predicted, minlength=120**2).reshape(120, 120)
    chart = WandbTracker("test", None, "disabled")._confusion_matrix(confusion, [f"c{n}" for n in range(120)])
    found = np.zeros((120, 120), int)
    for actual, guess, count in chart.table.data[: wandb.Table.MAX_ROWS]:
        found[int(actual[1:]), int(guess[1:])] = count
    assert np.array_equal(found, confusion)
