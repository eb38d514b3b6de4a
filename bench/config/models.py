"""Turn a model's config into its views and its recognizer."""

import inspect
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, is_dataclass
from functools import cached_property, partial
from typing import Any

import torch
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from pydantic import TypeAdapter
from sklearn.pipeline import Pipeline

from actionbench.baselines.classical import ClassicalRecognizer
from actionbench.baselines.neural import Budget, NeuralRecognizer
from actionbench.baselines.recognizer import Recognizer
from actionbench.baselines.training import Recipe
from actionbench.bench.config.nested import overlay, targets
from actionbench.bench.config.settings import explained, locate
from actionbench.datamodules.digests import source_digest
from actionbench.datamodules.errors import InputError, suggest
from actionbench.datamodules.view import View

DESCRIPTIVE_KEYS = ("name", "about", "pretraining", "ablations", "search")


@dataclass(frozen=True)
class Model:
    """`config` holds `views`, and either a `network` with its recipe or an `estimator` with its `steps`."""

    config: Mapping[str, Any]

    @staticmethod
    def of(section: Mapping[str, Any]) -> "Model":
        return Model({key: value for key, value in section.items() if key not in DESCRIPTIVE_KEYS})

    def changed(self, changes: Mapping[str, Any]) -> "Model":
        return Model(overlay(self.config, changes))

    @property
    def is_neural(self) -> bool:
        return bool(self.config.get("network"))

    @cached_property
    def views(self) -> list[View]:
        views = [_build(node) for node in self.config["views"].values() if node]
        if not views or not all(isinstance(view, View) and is_dataclass(view) for view in views):
            raise InputError("Each entry of views needs a _target_ that is a View, such as video.views.Frames.")
        return views

    @property
    def source(self) -> str:
        """The digest of all the code that turns a batch into this model's probabilities."""
        adapter = NeuralRecognizer if self.is_neural else ClassicalRecognizer
        named = {locate(target).__module__ for target in targets(self.config)}
        if "__main__" in named:
            raise InputError("Put the model's classes in a file of their own, so that edits to them are noticed.")
        return source_digest({adapter.__module__, "actionbench.datamodules.module", *named})

    @property
    def recipe(self) -> Recipe:
        with explained("model"):
            return TypeAdapter(Recipe).validate_python(self.config)

    def build(self, num_classes: int, budget: Budget, seed: int) -> Recognizer:
        if not self.is_neural:
            steps = {**(self.config.get("steps") or {}), "estimator": self.config["estimator"]}
            pipeline = Pipeline([(name, _build(node)) for name, node in steps.items() if node])
            return ClassicalRecognizer(pipeline, num_classes, seed)
        shapes = [view.input_shape for view in self.views]
        offered = {"num_classes": num_classes, "input_shape": shapes[0], "input_shapes": shapes}
        asked = inspect.signature(locate(self.config["network"]["_target_"])).parameters
        sizes = {name: value for name, value in offered.items() if name in asked}
        return NeuralRecognizer(partial(_build, self.config["network"], **sizes), shapes, self.recipe, budget, seed)

    def blank(self, num_classes: int, budget: Budget) -> Recognizer:
        """A recognizer to load saved state into."""
        if self.is_neural:
            return self.build(num_classes, budget, seed=0)
        return ClassicalRecognizer(Pipeline([("estimator", "passthrough")]), num_classes, seed=0)

    def check(self) -> None:
        """Build everything and run a network on made-up input, so that a mistake shows before any work."""
        if not self.config.get("views") or self.is_neural == bool(self.config.get("estimator")):
            raise InputError("A model needs views, and either a network or an estimator.")
        own = ["network", *(field.name for field in fields(Recipe))] if self.is_neural else ["estimator", "steps"]
        if unknown := [key for key, value in self.config.items() if key not in ("views", *own) and value]:
            raise InputError(f"There is no model setting {unknown[0]}. {suggest(unknown[0], [*own, 'views'])}")
        if self.is_neural and min(value for value in asdict(self.recipe).values() if not isinstance(value, str)) < 0:
            raise InputError("lr, weight_decay, label_smoothing and patience cannot be negative.")
        examples = [view.prepare(torch.tensor(view.example[None])) for view in self.views]
        classes = 7
        recognizer = self.build(classes, Budget(accelerator="cpu"), seed=0)
        if isinstance(recognizer, ClassicalRecognizer):
            recognizer.check()
        elif (shape := recognizer.predict_proba([examples]).shape) != (1, classes):
            raise InputError(f"The network gave scores of shape {shape} for one sample and num_classes={classes}.")


def _build(node: Mapping[str, Any], **arguments: object) -> Any:
    if not isinstance(node, Mapping) or "_target_" not in node:
        raise InputError(f"{node!r} needs a _target_ that names a class.")
    for target in targets(node):
        locate(target)
    try:
        return instantiate(node, _convert_="all", _partial_=True)(**arguments)
    except InstantiationException as error:
        raise error.__cause__ or error from None
    except TypeError as error:
        if "unexpected keyword argument" not in str(error):
            raise
        known = {name for target in targets(node) for name in inspect.signature(locate(target)).parameters}
        raise InputError(f"{error}. {suggest(str(error).split(chr(39))[1], known)}") from error
