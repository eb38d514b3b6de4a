"""A trained model on disk: enough to label new files exactly as in training, and nothing that runs code."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from actionbench.baselines.neural import Budget
from actionbench.baselines.recognizer import Recognizer
from actionbench.bench.config.datasets import Dataset
from actionbench.bench.config.models import Model
from actionbench.bench.config.nested import targets
from actionbench.bench.config.settings import locate
from actionbench.bench.config.sweep import make_importable
from actionbench.bench.results.folder import MODEL
from actionbench.bench.results.records import Stored
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files import write_text
from actionbench.datamodules.module import ActionDataModule
from actionbench.datamodules.view import View

KNOWN_PACKAGES = ("actionbench.baselines.", "actionbench.datamodules.", "torch.nn.")


class SavedModel(Stored):
    config: dict[str, Any]
    classes: list[str]
    decoder: str
    typical_seconds: float  # The median and the longest clip of its dataset.
    longest_seconds: float

    @staticmethod
    def of(model: Model, data: ActionDataModule, dataset: Dataset) -> "SavedModel":
        seconds = dataset.durations()
        return SavedModel(
            config=dict(model.config),
            classes=data.classes,
            decoder=dataset.settings.decoder,
            typical_seconds=round(float(np.median(seconds)), 3),
            longest_seconds=round(float(seconds.max()), 3),
        )

    def write(self, folder: Path, recognizer: Recognizer) -> None:
        recognizer.save(folder)
        write_text(folder / MODEL, self.text())


def load_model(
    path: Path, trust: Collection[str] = (), budget: Budget | None = None
) -> tuple[SavedModel, Model, Recognizer]:
    """Builds only actionbench's own views and networks, and classes in the modules that `trust` names."""
    folder = path.parent if path.is_file() else path
    if not (folder / MODEL).is_file():
        raise InputError(f"{path} holds no {MODEL}. Pass a folder from a results folder's records/ or models/.")

    def vet(names: Sequence[str]) -> None:
        if unknown := [name for name in names if not _is_trusted(name, trust) and not _is_known(name)]:
            flags = " ".join(f"--trust {name}" for name in dict.fromkeys(unknown))
            raise InputError(f"{folder} asks to build {', '.join(unknown)}. If you trust that code, add: {flags}")

    if trust:
        make_importable([str(Path.cwd())])
    try:
        saved = SavedModel.read(folder / MODEL)
        if "${" in json.dumps(saved.config):
            raise ValueError("its config holds an interpolation")
        model = Model(saved.config)
        # An estimator comes whole from its own file, so its config is never built.
        vet(list(targets(saved.config if model.is_neural else saved.config["views"])))
        recognizer = model.blank(len(saved.classes), budget or Budget())
        recognizer.load(folder, vet)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{folder} cannot be loaded: {type(error).__name__}: {str(error).strip()[:300]}") from error
    return saved, model, recognizer


def _is_trusted(name: str, trust: Collection[str]) -> bool:
    return any(name == trusted or name.startswith(f"{trusted}.") for trusted in trust)


def _is_known(name: str) -> bool:
    with suppress(InputError):
        found = locate(name) if name.startswith(KNOWN_PACKAGES) else None
        is_part = isinstance(found, type) and issubclass(found, nn.Module | View)
        return is_part and found.__module__.startswith(KNOWN_PACKAGES)
    return False
