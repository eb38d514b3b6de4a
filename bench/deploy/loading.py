"""Load a saved model without running code from its files."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sklearn.base import BaseEstimator
from torch import nn

from actionbench.baselines.recipe import Budget
from actionbench.baselines.video.frozen import FrozenEncoder
from actionbench.bench.config.models import Model
from actionbench.bench.config.nested import targets
from actionbench.bench.config.readers import restored
from actionbench.bench.config.settings import locate
from actionbench.bench.config.sweep import make_importable
from actionbench.bench.deploy.predictor import FusedPredictor, Predictor
from actionbench.bench.results.folder import MODEL
from actionbench.bench.results.models import SavedModel, member_folder
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.view import View

KNOWN_PACKAGES = ("actionbench.baselines.", "actionbench.datamodules.", "torch.nn.")
# Parts of the shipped estimators that skops does not trust by itself.
KNOWN_TYPES = (
    *("sklearn.calibration._CalibratedClassifier", "sklearn.calibration._SigmoidCalibration"),
    *("sklearn.neural_network._stochastic_optimizers.AdamOptimizer", "sklearn.tree._tree.Tree"),
    *("xgboost.core.Booster", "xgboost.sklearn.XGBClassifier", "numpy.dtype"),
)


def load_model(
    path: Path, trust: Collection[str] = (), budget: Budget | None = None
) -> tuple[SavedModel, Predictor | FusedPredictor]:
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
        saved = SavedModel.in_folder(folder)
        if weights := saved.member_weights:
            members = [load_model(member_folder(folder, number), trust, budget)[1] for number in range(len(weights))]
            return saved, FusedPredictor(members, weights)
        if "${" in json.dumps(saved.config):
            raise ValueError("its config holds an interpolation")
        # The saved config holds any precision that was asked for in training.
        budget = replace(budget or Budget(), precision="auto")
        model = Model(saved.config, restored(saved.reading)).on(budget).pinned(saved.revisions)
        # An estimator comes whole from its own file, so its config is never built.
        vet(list(targets(saved.config if model.is_neural else saved.config["views"])))
        if model.frozen_weights != saved.frozen_weights:
            raise InputError(f"{folder} was trained on other weights than {', '.join(model.frozen_weights)} has now.")
        recognizer = model.blank(len(saved.classes), budget)
        recognizer.load(folder, lambda names: vet([name for name in names if name not in KNOWN_TYPES]))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{folder} cannot be loaded: {type(error).__name__}: {str(error).strip()[:300]}") from error
    return saved, Predictor(model, recognizer, saved.mirror)


def _is_trusted(name: str, trust: Collection[str]) -> bool:
    return any(name == trusted or name.startswith(f"{trusted}.") for trusted in trust)


def _is_known(name: str) -> bool:
    with suppress(InputError):
        found = locate(name) if name.startswith(KNOWN_PACKAGES) else None
        is_part = isinstance(found, type) and issubclass(found, nn.Module | View | BaseEstimator | FrozenEncoder)
        return is_part and found.__module__.startswith(KNOWN_PACKAGES)
    return False
