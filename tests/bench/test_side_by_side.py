"""Fits run in worker processes, and small ones share the cores out."""

import os
import signal
import sys
import time
from functools import partial

import numpy as np
import pytest
import pytorch_lightning as pl
import torch

import actionbench
from actionbench.baselines.training.compute_mode import ComputeMode
from actionbench.baselines.training.loop import Training
from actionbench.baselines.training.recipe import Recipe
from actionbench.datamodules import module
from tests.bench.test_resume import FLAKY, wait_for

FRAGILE = """
import os, time
from sklearn.dummy import DummyClassifier

class Flaky(DummyClassifier):
    def fit(self, features, labels):
        os.write(1, b"fitting in %d\\n" % os.getpid())
        {fault}
        return super().fit(features, labels)
"""
BUSY_THREAD = "threading.Thread(target=time.sleep, args=[99], daemon=True).start()"


def with_cores(count):
    os.environ["SLURM_CPUS_PER_TASK"] = str(count)


def fragile(project, fault):
    project.write("flaky.py", FRAGILE.format(fault=fault))
    project.write("conf/model/flaky.yaml", FLAKY)
    return "model=flaky"


def fitters(output):
    return {int(line.split()[2]) for line in output.splitlines() if line.startswith("fitting in")}


@pytest.mark.parametrize(("cores", "threads"), [(2, "1"), (6, "2")])
def test_a_fold_alone_equals_that_fold_beside_others(project, cores, threads):
    sweep = "model=cnn3d_lstm", "video.size=64", "trainer.max_epochs=1", "model.multi_view=false"
    project.run(*sweep, prepare=partial(with_cores, cores))
    project.run(*sweep, "fold=1", "results_dir=alone", prepare=partial(with_cores, cores))
    assert project.prediction_files("alone").items() < project.prediction_files().items()
    assert {project.record(folder)["environment"]["threads"] for folder in project.records()} == {threads}


def test_a_failure_in_a_fork_is_listed_and_not_tried_again(project):
    output = project.run(fragile(project, "raise ValueError('no luck')"), status=1, prepare=partial(with_cores, 2))
    assert output.count("fitting in") == 3 and len(fitters(output)) > 1
    assert "3 of the fits failed" in output and "fold 2: ValueError: no luck" in output


def test_a_fit_that_is_killed_beside_others_is_tried_again_alone(project):
    model = fragile(
        project, "os.path.exists('enough') or (time.sleep(1), open('enough', 'w'), os.kill(os.getpid(), 9))"
    )
    output = project.run(model, prepare=partial(with_cores, 2))
    assert output.count("fitting in") > 3 and project.row("flaky")["status"] == "complete"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("os.kill(os.getpid(), 9)", "memory ran out"), ("os.kill(os.getpid(), 11)", "Segmentation"), ("os._exit(3)", "3")],
)
def test_a_fit_that_is_killed_is_listed_and_the_rest_finish(project, fault, cause):
    output = project.run(f"{fragile(project, fault)},frame_difference", "threads=1", status=1)
    assert "3 of the fits failed" in output and cause in project.row("flaky")["status"]
    assert project.row("frame_difference")["status"] == "complete"


def test_workers_come_from_a_process_without_threads(project):
    """A script with threads of its own and no main guard, as in a notebook."""
    fault = "os.write(1, b'threads %d\\n' % len(os.listdir(f'/proc/{os.getppid()}/task')))"
    sweep = project.sweep(fragile(project, fault))
    script = f"import threading, time, actionbench\nprint('started')\n{BUSY_THREAD}\nactionbench.run(*{sweep!r})"
    output = project.shell(project.write("script.py", script), program=[sys.executable], OMP_NUM_THREADS="2")
    assert output.count("threads 1\n") == 3 and output.count("started") == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_fork_outlives_its_sweep(project, stop):
    sweep = project.sweep(fragile(project, "time.sleep(60)"))
    process, log = project.start("run", *sweep, prepare=partial(with_cores, 2))
    wait_for(lambda: len(fitters(log.read_text())) == 3, process)
    os.kill(process.pid, stop)
    process.join(10)
    time.sleep(0.5)
    assert process.exitcode in (130, -signal.SIGKILL) and "Traceback" not in log.read_text()
    for fork in fitters(log.read_text()):
        assert os.system(f"grep -qs 'State:.[RS]' /proc/{fork}/status")


def test_a_resident_dataset_trains_the_same_without_reading_again(project, monkeypatch):
    def trained():
        places = f"cache_dir={project.cache}", f"results_dir={project.runs}"
        data, reads = actionbench.datamodule(*project.sweep("model=cnn3d_lstm"), *places), []
        data.fetch = lambda positions, fetch=data.fetch: reads.append(positions) or fetch(positions)
        torch.manual_seed(0)
        network = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 4 * 16 * 16, 3))
        training = Training(network, Recipe(), ComputeMode(), seed=0)
        with training.attached() as module:
            pl.Trainer(max_epochs=3, accelerator="cpu", barebones=True, callbacks=[training]).fit(module, data)
        return network[1].weight.detach().numpy(), len(reads)

    streamed, reads = trained()
    monkeypatch.setattr(module, "room_on", lambda device: 1e9)
    monkeypatch.setattr(module, "MOVED_AT_ONCE", 20)
    resident, fewer_reads = trained()
    assert np.array_equal(streamed, resident) and fewer_reads == 2 < reads
