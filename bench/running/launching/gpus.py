"""Check a sweep's GPUs while planning, and get them to launched jobs."""

import os
import warnings
from collections.abc import Sequence

import torch
from omegaconf import DictConfig

from actionbench.bench.config.settings import TrainerSettings
from actionbench.bench.console import log
from actionbench.datamodules.errors import InputError

VISIBLE = "CUDA_VISIBLE_DEVICES"


def check_gpus(trainers: Sequence[TrainerSettings]) -> None:
    """For jobs that run on this machine."""
    if not (trainers := [trainer for trainer in trainers if trainer.accelerator in ("auto", "gpu", "cuda")]):
        return
    count, fault = _usable_gpus()
    if count and (devices := max(trainer.devices for trainer in trainers)) > count:
        raise InputError(f"trainer.devices={devices} needs as many GPUs, and torch sees {count}.")
    if not count and _asking(trainers):
        raise InputError(f"trainer.accelerator asks for a GPU. {fault or 'torch sees none.'}")
    if fault:
        log.warning("This runs on the CPU. %s", fault)


def _usable_gpus() -> tuple[int, str]:
    """Their number, or why those that are there cannot be used."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        if torch.cuda.is_available():
            return torch.cuda.device_count(), ""
    causes = [str(warning.message) for warning in caught or []]
    # torch warns only once. The count comes from NVML, which works with any driver.
    if not causes and torch.cuda.device_count():
        try:
            torch.cuda.init()
        except RuntimeError as error:
            causes = [str(error)]
    if not causes:
        return 0, ""
    cause = causes[0].partition(" (Triggered")[0]
    return 0, f"torch {torch.__version__}, built for CUDA {torch.version.cuda}, cannot use the GPU: {cause}"


def request_from_slurm(launcher: DictConfig, trainers: Sequence[TrainerSettings]) -> None:
    """Slurm gives a job no GPU unless it asks. The user's own request stands."""
    requests = [launcher.gpus_per_node is not None, launcher.gpus_per_task, "gpu" in str(launcher.gres)]
    if _asking(trainers) and not any(requests) and "gpu" not in str(launcher.additional_parameters):
        launcher.gpus_per_node = max(trainer.devices for trainer in _asking(trainers))


def visible_gpus(most: int | None) -> str:
    """This process's GPUs, as CUDA's variable lists them."""
    listed = os.environ.get(VISIBLE, ",".join(map(str, range(torch.cuda.device_count()))))
    return ",".join(listed.split(",")[:most])


def _asking(trainers: Sequence[TrainerSettings]) -> list[TrainerSettings]:
    return [trainer for trainer in trainers if trainer.accelerator in ("gpu", "cuda")]
