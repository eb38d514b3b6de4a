"""Planning and launching on machines whose GPUs are mocked."""

import warnings

import pytest
import torch

from actionbench.bench.config.sweep import Composer
from actionbench.bench.running.launching import gpus
from actionbench.bench.running.launching.launch import chosen_launcher
from actionbench.bench.running.planning.plan import plan
from actionbench.datamodules.errors import InputError

OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12020)."


def planned(project, *overrides):
    composer = Composer()
    folders = f"results_dir={project.runs}", f"cache_dir={project.cache}"
    return plan(composer, composer.sweep(project.sweep(*folders, *overrides)))


def trainers(*overrides):
    return [settings.trainer for settings in Composer().sweep(overrides)]


@pytest.mark.parametrize("warns", [True, False])
def test_an_old_driver_is_named_while_planning(project, monkeypatch, warns):
    def is_available():
        if warns:
            warnings.warn(f"CUDA initialization: {OLD_DRIVER}", stacklevel=1)
        return False

    def init():
        raise RuntimeError(OLD_DRIVER)

    logged = []
    monkeypatch.setattr(gpus.log, "warning", lambda text, *values: logged.append(text % values))
    for name, mock in {"is_available": is_available, "init": init, "device_count": lambda: 1}.items():
        monkeypatch.setattr(torch.cuda, name, mock)
    with pytest.raises(InputError, match=r"built for CUDA .* driver on your system is too old"):
        planned(project, "trainer.accelerator=gpu")
    gpus.check_gpus(trainers("trainer.accelerator=cpu"))
    gpus.check_gpus(trainers())
    [warning] = logged
    assert warning.startswith("This runs on the CPU") and OLD_DRIVER in warning


def test_a_login_node_needs_no_gpu(project, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    [job] = planned(project, "trainer.accelerator=gpu", "hydra/launcher=submitit_slurm")
    assert job.on_gpu(1).model.device == str(job.on_gpu(1).trainer.device) == "cuda:1"
    with pytest.raises(InputError, match="torch sees none"):
        planned(project, "trainer.accelerator=gpu", "hydra/launcher=submitit_local")


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["trainer.accelerator=gpu", "trainer.devices=2"], 2),
        (["trainer.accelerator=gpu", "hydra.launcher.gpus_per_node=4"], 4),
        (["trainer.accelerator=gpu", "hydra.launcher.gres=gpu:a100:1"], None),
        ([], None),
    ],
)
def test_slurm_is_asked_for_the_trainers_gpus(overrides, expected):
    composer = Composer()
    settings = composer.settings(["hydra/launcher=submitit_slurm", *overrides])
    launcher = chosen_launcher(composer, settings)[1].hydra.launcher
    gpus.request_from_slurm(launcher, [settings.trainer])
    assert launcher.gpus_per_node == expected
