"""A predictor from a list of classes alone, for a model that uses no labels."""

from collections.abc import Sequence
from pathlib import Path

from actionbench.baselines.training.recipe import TrainerConfig, preserved_randomness
from actionbench.baselines.video.zero_shot import ZeroShot
from actionbench.bench.config.sweep import Composer
from actionbench.bench.data.readers import described, readers_of
from actionbench.bench.models.model import Model
from actionbench.bench.models.predictor import SinglePredictor
from actionbench.bench.models.saved import SavedModel
from actionbench.datamodules.errors import InputError

# In place of a dataset's clip lengths. Files of over twice the longest get a timeline.
TYPICAL_SECONDS, LONGEST_SECONDS = 2.0, 10.0


def untrained_model(name: str, classes: Sequence[str], descriptions: Path | None = None) -> SinglePredictor:
    """`name` is one of the model configs, such as zero_shot."""
    classes = [str(one).strip() for one in classes]
    if len(classes) < 2 or not all(classes) or len(set(classes)) < len(classes):
        raise InputError("Give two or more different classes, as in --classes shoot,pass,dribble.")
    settings, trainer = Composer().settings([f"model={name}", "dataset=clips"]), TrainerConfig()
    given = {"descriptions_file": str(descriptions)} if descriptions else {}
    model = Model.of(settings.model | given, readers_of(settings.dataset)).on(trainer)
    if not model.config.get("views") or model.adapter.uses_labels:
        raise InputError(f"{name} must be trained. Only a model such as zero_shot takes a list of classes.")
    try:
        with preserved_randomness():
            recognizer = model.adapter.build(classes, trainer, seed=0)
        if not isinstance(recognizer, ZeroShot):
            raise InputError(f"{name} is no ZeroShot, so it takes no list of classes.")
        recognizer.read_names()
    except (OSError, ValueError) as error:
        raise InputError(str(error)) from error
    reading = described(model.readers, model.modalities)
    lengths = {"typical_seconds": TYPICAL_SECONDS, "longest_seconds": LONGEST_SECONDS}
    saved = SavedModel.model_validate({"config": model.fitted_config, "classes": classes, "reading": reading} | lengths)
    return SinglePredictor(saved, model, recognizer)
