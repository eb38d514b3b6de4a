"""A task is a folder. Runner, statistics and report take a new one as it is."""

import sys

import pandas as pd
import pytest

RANKING = """
import numpy as np
import pandas as pd
from actionbench.bench.tasks.clip.task import ClipTask
from actionbench.bench.tasks.outcomes import Outcomes
from actionbench.bench.tasks.task import Score, Task

class Places(Outcomes):
    available = ("reciprocal_rank",)

    def statistic(self, name):
        return self.mean(1 / self.table["place"].to_numpy())

class Ranking(Task):
    scores = {"reciprocal_rank": Score("Reciprocal rank", "reciprocal rank")}
    headline = ("reciprocal_rank",)
    outcomes_type = Places
    datamodule, predict, validation_loss = ClipTask.datamodule, ClipTask.predict, ClipTask.validation_loss
    cut = label = None

    def tabulate(self, samples, fold, outputs, known, classes):
        places = [int((row >= row[known.index(sample.label)]).sum()) for row, sample in zip(outputs, samples)]
        return pd.DataFrame([{"sample_id": s.id, "group": s.group} for s in samples]).assign(place=places)

    def read(self, file, samples=None):
        return pd.read_csv(file)

    def prior(self, training):
        return ""

    def chance(self, predictions, prior, classes, measure):
        return predictions.assign(place=np.arange(len(predictions)) % len(classes) + 1)

TASK = Ranking()
"""
# Stands in for a folder that lies in the package itself.
WITH_TASK = """
import sys
from actionbench.bench import cli, tasks
from actionbench.bench.running.launching import launch, worker

tasks.__path__.append("tasks")
launch.work = worker.work_here
overrides = *sys.argv[1:], "task=clip,ranking", "robustness=frozen"
sys.exit(cli.main(["run", *overrides]) or cli.main(["compare", "runs", "runs"]))
"""


def test_a_new_task_runs_ranks_and_shows_beside_clip(project):
    project.write("tasks/ranking/__init__.py", "")
    project.write("tasks/ranking/task.py", RANKING)
    output = project.shell("-c", WITH_TASK, *project.sweep("model=optical_flow"), program=[sys.executable])

    board = project.leaderboard().set_index(["task", "model"])
    assert board["table"].nunique() == 2 and board["ranked_by"].tolist().count("reciprocal_rank") == 2
    assert board["reciprocal_rank"]["ranking"].to_dict() == pytest.approx(
        {"optical_flow": 1, "chance": 11 / 18}, abs=0.05
    )
    assert board["accuracy"]["ranking"].isna().all() and "no regression found" in output
    assert pd.read_csv(project.runs / "condition_scores.csv")["reciprocal_rank"].notna().sum() == 1
    assert "% reciprocal rank (95% interval" in (project.runs / "leaderboard.html").read_text()
