"""Load a saved model without running code from its files."""

import json
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sklearn.base import BaseEstimator
from torch import nn

from actionbench.baselines.training.recipe import TrainerConfig, preserved_randomness
from actionbench.baselines.video.frozen import FrozenEncoder
from actionbench.baselines.video.zero_shot import ZeroShot
from actionbench.bench.config.hydra_adapter import locate
from actionbench.bench.config.nested import targets
from actionbench.bench.config.sweep import make_importable
from actionbench.bench.data.readers import restored
from actionbench.bench.models.descriptions import read_descriptions
from actionbench.bench.models.model import Model
from actionbench.bench.models.predictor import FusedPredictor, Predictor, SinglePredictor
from actionbench.bench.models.saved import MODEL, SavedModel, member_folder
from actionbench.bench.models.untrained import untrained_model
from actionbench.datamodules.base.view import View
from actionbench.datamodules.errors import InputError

KNOWN_PARTS = (nn.Module, View, BaseEstimator, FrozenEncoder, ZeroShot)
KNOWN_PACKAGES = ("actionbench.baselines.", "actionbench.datamodules.", "torch.nn.")
# Parts of the shipped estimators that skops does not trust by itself.
KNOWN_TYPES = (
    *("sklearn.calibration._CalibratedClassifier", "sklearn.calibration._SigmoidCalibration"),
    *("sklearn.neural_network._stochastic_optimizers.AdamOptimizer", "sklearn.tree._tree.Tree"),
    *("xgboost.core.Booster", "xgboost.sklearn.XGBClassifier", "numpy.dtype"),
)


def open_model(
    model: Path, trust: Collection[str], classes: str | Sequence[str] | None, descriptions: Path | None
) -> Predictor:
    """A saved model, or one that needs only the names of the classes."""
    if classes is None and descriptions is None:
        if str(model) == "zero_shot" and not model.exists():
            raise InputError("zero_shot needs its classes, as in --classes shoot,pass,dribble.")
        return load_model(model, trust)
    if (model / MODEL).is_file():
        raise InputError(f"{model} has its own classes. For other ones, name zero_shot as the model.")
    if classes is None:
        assert descriptions
        classes = list(read_descriptions(descriptions))
    return untrained_model(str(model), classes.split(",") if isinstance(classes, str) else classes, descriptions)


def load_model(path: Path, trust: Collection[str] = (), trainer: TrainerConfig | None = None) -> Predictor:
    """Builds only actionbench's own views and networks, and classes in the modules that `trust` names."""
    folder = path.parent if path.is_file() else path
    if not (folder / MODEL).is_file():
        raise InputError(f"{path} holds no {MODEL}. Pass a folder from a results folder's records/ or models/.")
    if trust:
        make_importable([str(Path.cwd())])
    try:
        saved = SavedModel.in_folder(folder)
        if saved.member_weights:
            folders = [member_folder(folder, number) for number in range(len(saved.member_weights))]
            return FusedPredictor(saved, [load_model(member, trust, trainer) for member in folders])
        with preserved_randomness():
            # The saved config holds any precision that was asked for in training.
            return _load_single(folder, saved, trust, replace(trainer or TrainerConfig(), precision="auto"))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{folder} cannot be loaded: {type(error).__name__}: {str(error).strip()[:300]}") from error


def _load_single(folder: Path, saved: SavedModel, trust: Collection[str], trainer: TrainerConfig) -> SinglePredictor:
    def vet(names: Iterable[str]) -> None:
        if unknown := [name for name in dict.fromkeys(names) if not _is_trusted(name, trust) and not _is_known(name)]:
            flags = " ".join(f"--trust {name}" for name in unknown)
            raise InputError(f"{folder} asks to build {', '.join(unknown)}. If you trust that code, add: {flags}")

    if "${" in json.dumps(saved.config):
        raise ValueError("its config holds an interpolation")
    model = Model(saved.config, restored(saved.reading)).on(trainer).pinned(saved.revisions)
    vet(targets([saved.config.get(key) for key in ("views", *model.adapter.built_to_load)]))
    if changed := [name for name, code in saved.view_code.items() if model.view_code.get(name) != code]:
        raise InputError(
            f"{folder} was trained on the view {changed[0]}, whose code has changed since, so it would get other "
            "inputs. Put that code back, or train the model again."
        )
    if model.frozen_weights != saved.frozen_weights:
        raise InputError(f"{folder} was trained on other weights than {', '.join(model.frozen_weights)} has now.")
    recognizer = model.adapter.blank(saved.classes, trainer)
    vet(name for name in recognizer.stored_types(folder) if name not in KNOWN_TYPES)
    recognizer.load(folder)
    return SinglePredictor(saved, model, recognizer)


def _is_trusted(name: str, trust: Collection[str]) -> bool:
    return any(name == trusted or name.startswith(f"{trusted}.") for trusted in trust)


def _is_known(name: str) -> bool:
    with suppress(InputError):
        found = locate(name) if name.startswith(KNOWN_PACKAGES) else None
        is_part = isinstance(found, type) and issubclass(found, KNOWN_PARTS)
        return is_part and found.__module__.startswith(KNOWN_PACKAGES)
    return False
