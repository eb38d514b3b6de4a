"""From a model's config to a recognizer: a network, an estimator, one estimator per limb, or the user's own."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from pydantic import TypeAdapter
from sklearn.pipeline import Pipeline

from actionbench.baselines.classical import ClassicalRecognizer
from actionbench.baselines.imu.limbs import LimbRecognizer
from actionbench.baselines.neural import NeuralRecognizer
from actionbench.baselines.pretrained import load_pretrained
from actionbench.baselines.recognizer import Recognizer
from actionbench.baselines.training.recipe import Recipe, TrainerConfig, defines, seed_everything, watches_metric
from actionbench.bench.config.hydra_adapter import locate
from actionbench.bench.config.settings import explained
from actionbench.bench.console import log
from actionbench.bench.data.dataset import LIMB_LABELS
from actionbench.bench.models.building import build, build_with_defaults
from actionbench.bench.models.descriptions import read_descriptions
from actionbench.datamodules.base.view import View
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.digests import digest

if TYPE_CHECKING:
    from actionbench.bench.models.model import Model

TRAINING_PARTS = ("loss", "optimizer", "scheduler")
# The settings that a LightningModule's hook takes the place of.
REPLACED_BY_HOOK = {
    "training_step": ("loss", "label_smoothing"),
    "configure_optimizers": ("optimizer", "scheduler", "lr", "weight_decay", "schedule", "patience"),
}


@dataclass(frozen=True)
class Adapter(ABC):
    key: ClassVar[str]  # The config key that picks it.
    settings: ClassVar[tuple[str, ...]]  # All the keys that it reads.
    built_to_load: ClassVar[tuple[str, ...]] = ()  # Those whose classes loading builds.
    recognizer_type: ClassVar[type] = Recognizer
    uses_trainer: ClassVar[bool] = True
    needs: ClassVar[tuple[str, ...]] = ()  # Of a dataset, besides its views' modalities.

    model: Model

    @abstractmethod
    def build(self, classes: Sequence[str], trainer: TrainerConfig, seed: int | None) -> Recognizer:
        """A seed also seeds the global generators."""

    def blank(self, classes: Sequence[str], trainer: TrainerConfig) -> Recognizer:
        """A recognizer to load saved state into."""
        return self.build(classes, trainer, seed=None)

    def check(self, classes: Sequence[str]) -> None:
        """Raise now what a fit would raise about the config."""
        self.build(classes, TrainerConfig(accelerator="cpu"), seed=0)

    def pretrained_weights(self) -> dict[str, str]:
        return {}

    @property
    def uses_labels(self) -> bool:
        return True

    def needs_validation(self, trainer: TrainerConfig) -> bool:
        """Whether a final model must first be trained with validation data set aside."""
        return self.uses_labels

    def steered_by_validation(self, trainer: TrainerConfig) -> list[str]:
        """The settings that would have no effect without validation data."""
        return []

    def _offered(self, classes: Sequence[str], views: Sequence[View]) -> dict[str, Any]:
        shapes = [view.input_shape for view in views]
        sizes = {"input_shape": shapes[0], "input_shapes": shapes, "view_widths": [*map(math.prod, shapes)]}
        facts = {**views[0].facts, "text_encoders": [view.facts.get("text_encoder") for view in views]}
        return {**facts, **sizes, "classes": list(classes), "num_classes": len(classes)}


class NetworkAdapter(Adapter):
    key = "network"
    settings = ("network", "batch_size", *(setting.name for setting in fields(Recipe)))
    built_to_load = ("network",)
    recognizer_type = NeuralRecognizer

    @property
    def recipe(self) -> Recipe:
        config, parts = self.model.config, {}
        for name in filter(config.get, TRAINING_PARTS):
            if not isinstance(config[name], Mapping) or "_target_" not in config[name]:
                raise InputError(f"{name} needs a _target_, such as torch.optim.SGD or torch.nn.CrossEntropyLoss.")
            # The defaults of these two suit only the default parts.
            given = {key: config[key] for key in ("weight_decay", "label_smoothing") if key in config}
            is_class = isinstance(locate(config[name]["_target_"]), type)
            parts[name] = partial(build_with_defaults, config[name], **given if is_class else {})
        with explained("model"):
            return TypeAdapter(Recipe).validate_python({**config, **parts})

    def build(self, classes: Sequence[str], trainer: TrainerConfig, seed: int | None) -> NeuralRecognizer:
        offered = self._offered(classes, self.model.views)
        recipe = self.recipe if seed is not None else Recipe(calibrate=bool(self.model.config.get("calibrate")))
        if seed is not None:
            seed_everything(seed)
        network = build(self.model.config["network"], **offered)
        return NeuralRecognizer(network, offered["input_shapes"], recipe, trainer, seed or 0)

    def check(self, classes: Sequence[str]) -> None:
        config, recipe = self.model.config, self.recipe
        if (size := config.get("batch_size")) is not None and (not isinstance(size, int) or size < 1):
            raise InputError("batch_size is a whole number from 1.")
        examples = [view.prepare(torch.tensor(view.example[None])) for view in self.model.views]
        recognizer = self.build(classes, TrainerConfig(accelerator="cpu"), seed=0)
        if (shape := recognizer.predict_proba([examples]).shape) != (1, len(classes)):
            raise InputError(f"The network gave scores of shape {shape} for one sample and num_classes={len(classes)}.")
        for hook, keys in REPLACED_BY_HOOK.items():
            if defines(recognizer.trained_part, hook) and (unused := [key for key in keys if config.get(key)]):
                if unused[0] in TRAINING_PARTS:
                    raise InputError(f"The network has its own {hook}, so {unused[0]} cannot be set.")
                log.warning("The network has its own %s, which takes the place of %s.", hook, ", ".join(unused))
        recipe.make_loss()
        if recipe.optimizer or recipe.scheduler:
            optimizer = recipe.make_optimizer(recognizer.network)
            if recipe.scheduler:
                recipe.make_scheduler(optimizer, epochs=10, steps=100)

    def pretrained_weights(self) -> dict[str, str]:
        return load_pretrained(build(self.model.config["network"], **self._offered(["a", "b"], self.model.views)))

    def needs_validation(self, trainer: TrainerConfig) -> bool:
        return self.recipe.calibrate or any(map(watches_metric, trainer.arguments().get("callbacks", [])))

    def steered_by_validation(self, trainer: TrainerConfig) -> list[str]:
        watchers = [type(one).__name__ for one in trainer.arguments().get("callbacks", []) if watches_metric(one)]
        scheduler = self.model.config.get("scheduler")
        if scheduler and locate(scheduler["_target_"]) is torch.optim.lr_scheduler.ReduceLROnPlateau:
            watchers.append("ReduceLROnPlateau")
        return watchers + ["schedule=plateau"] * (self.recipe.schedule == "plateau" and not scheduler)


class EstimatorAdapter(Adapter):
    key = "estimator"
    settings = ("estimator", "steps", "by_limb")
    recognizer_type: ClassVar[type] = ClassicalRecognizer
    uses_trainer = False

    def build(self, classes: Sequence[str], trainer: TrainerConfig, seed: int | None) -> Recognizer:
        return self._pipeline(classes, self.model.views, seed)

    def blank(self, classes: Sequence[str], trainer: TrainerConfig) -> Any:
        """An estimator comes whole from its own file, so its config is never built."""
        return ClassicalRecognizer(Pipeline([("estimator", "passthrough")]), len(classes), 0)

    def check(self, classes: Sequence[str]) -> None:
        super().check(classes)
        self._pipeline(classes, self.model.views, seed=0).check()

    def _pipeline(self, classes: Sequence[str], views: Sequence[View], seed: int | None) -> ClassicalRecognizer:
        steps = {**(self.model.config.get("steps") or {}), "estimator": self.model.config["estimator"]}
        built = [(name, build(node, **self._offered(classes, views))) for name, node in steps.items() if node]
        seed_everything(seed or 0)
        return ClassicalRecognizer(Pipeline(built), len(classes), seed or 0)


class LimbAdapter(EstimatorAdapter):
    key = "by_limb"
    recognizer_type = LimbRecognizer
    needs = (LIMB_LABELS,)

    def build(self, classes: Sequence[str], trainer: TrainerConfig, seed: int | None) -> Recognizer:
        return LimbRecognizer([self._pipeline([], [view], seed) for view in self.model.views], len(classes))

    def blank(self, classes: Sequence[str], trainer: TrainerConfig) -> Recognizer:
        return LimbRecognizer([EstimatorAdapter.blank(self, [], trainer) for _ in self.model.views], len(classes))


class CustomAdapter(Adapter):
    key = "recognizer"
    settings = ("recognizer", "descriptions_file")
    built_to_load = ("recognizer",)

    @property
    def uses_labels(self) -> bool:
        return getattr(locate(self.model.config["recognizer"]["_target_"]), "uses_labels", True)

    def build(self, classes: Sequence[str], trainer: TrainerConfig, seed: int | None) -> Recognizer:
        offered = self._offered(classes, self.model.views)
        if seed is not None:
            seed_everything(seed)
        given: dict[str, Any] = {"seed": seed or 0, "device": trainer.device, "max_epochs": trainer.max_epochs}
        if seed is not None and (file := self.model.config.get("descriptions_file")):
            given["descriptions"] = read_descriptions(Path(file), classes)
        if not isinstance(
            built := build_with_defaults(self.model.config["recognizer"], **offered, **given), Recognizer
        ):
            raise InputError("recognizer must name a subclass of actionbench.baselines.recognizer.Recognizer.")
        return built

    def check(self, classes: Sequence[str]) -> None:
        """These classes are made up, so nothing describes them."""
        self.blank(classes, TrainerConfig(accelerator="cpu"))

    def pretrained_weights(self) -> dict[str, str]:
        """Descriptions are knowledge that a model starts from, as weights are."""
        file = self.model.config.get("descriptions_file")
        return {Path(file).name: digest(read_descriptions(Path(file)))} if file else {}


ADAPTERS: tuple[type[Adapter], ...] = (NetworkAdapter, LimbAdapter, EstimatorAdapter, CustomAdapter)


def adapter_type(config: Mapping[str, Any]) -> type[Adapter]:
    if not config.get("views") or sum(bool(config.get(key)) for key in ("network", "estimator", "recognizer")) != 1:
        raise InputError("A model needs views, and either a network, an estimator or a recognizer.")
    return next(adapter for adapter in ADAPTERS if config.get(adapter.key))
