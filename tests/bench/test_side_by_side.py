"""Small fits share the cores out between forks."""

import os
import signal
import time
from functools import partial

import numpy as np
import pytest
import pytorch_lightning as pl
import torch

import actionbench
from actionbench.baselines.arithmetic import Arithmetic
from actionbench.baselines.recipe import Recipe
from actionbench.baselines.training import Training
from actionbench.datamodules import module
from tests.bench.test_resume import FLAKY, wait_for

FRAGILE = """
import multiprocessing, os, time
from sklearn.dummy import DummyClassifier

class Flaky(DummyClassifier):
    def fit(self, features, labels):
        print("fitting in", os.getpid(), "under", os.getppid(), flush=True)
        {fault}
        return super().fit(features, labels)
"""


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


def test_the_fit_of_a_killed_fork_is_done_afterwards(project):
    model = fragile(project, "multiprocessing.current_process().name.count(':') and os.kill(os.getpid(), 9)")
    output = project.run(model, prepare=partial(with_cores, 2))
    assert output.count("fitting in") == 6 and project.row("flaky")["status"] == "complete"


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
        trainer = pl.Trainer(max_epochs=3, accelerator="cpu", barebones=True)
        trainer.fit(Training(network, Recipe(), Arithmetic(), 3, seed=0), datamodule=data)
        return network[1].weight.detach().numpy(), len(reads)

    streamed, reads = trained()
    monkeypatch.setattr(module, "room_on", lambda device: 1e9)
    monkeypatch.setattr(module, "MOVED_AT_ONCE", 20)
    resident, fewer_reads = trained()
    assert np.array_equal(streamed, resident) and fewer_reads == 2 < reads
