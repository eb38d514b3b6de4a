"""From the trainer's settings to what a recognizer trains with."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from actionbench.baselines.training.backends import preserved_determinism
from actionbench.baselines.training.compute_mode import ComputeMode
from actionbench.baselines.training.recipe import TrainerConfig
from actionbench.bench.config.nested import nodes
from actionbench.bench.config.settings import TrainerSettings
from actionbench.bench.models.building import build
from actionbench.datamodules.errors import InputError


def trainer_config(settings: TrainerSettings, first_gpu: int = 0, log_dir: Path | None = None) -> TrainerConfig:
    """Lightning's own loggers and checkpoints write below `log_dir`."""
    arguments = settings.model_extra or {}
    if arguments and log_dir:
        arguments = {"default_root_dir": str(log_dir)} | arguments
    basic = settings.model_dump(include={"max_epochs", "precision", "accelerator", "devices"})
    return TrainerConfig(**basic, first_gpu=first_gpu, arguments=partial(_built, arguments))


def check_trainer(settings: TrainerSettings) -> None:
    """Lightning checks its arguments as a Trainer is made."""
    if settings.model_extra:
        from actionbench.baselines.training.trainer import make_trainer  # Slow to import.

        try:
            with preserved_determinism():
                make_trainer(TrainerConfig(accelerator="cpu"), ComputeMode(), _built(settings.model_extra))
        except Exception as error:
            raise InputError(f"trainer: {error}") from error


def _built(arguments: Mapping[str, Any]) -> dict[str, Any]:
    built = {key: _built_value(value) for key, value in arguments.items() if value is not None}
    if "callbacks" in built and not isinstance(built["callbacks"], list):
        built["callbacks"] = [built["callbacks"]]
    return built


def _built_value(value: Any) -> Any:
    """Callbacks and loggers come as one node, a list of them, or a dict of them by name."""
    if isinstance(value, Mapping) and "_target_" in value:
        return build(value)
    if any(nodes(value)):
        return [build(node) for node in (value.values() if isinstance(value, Mapping) else value) if node]
    return value
