"""Turn a model's config into its views and its recognizer."""

import inspect
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from functools import cached_property, partial
from typing import Any

import torch
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from pydantic import TypeAdapter
from sklearn.pipeline import Pipeline
from torch import nn

from actionbench.baselines.classical import ClassicalRecognizer
from actionbench.baselines.imu.limbs import LimbRecognizer
from actionbench.baselines.neural import NeuralRecognizer
from actionbench.baselines.pretrained import load_pretrained
from actionbench.baselines.recipe import Budget, Recipe
from actionbench.baselines.recognizer import Recognizer
from actionbench.bench.config.nested import nodes, overlay, targets
from actionbench.bench.config.readers import Readers
from actionbench.bench.config.settings import explained, locate
from actionbench.datamodules.digests import source_digest
from actionbench.datamodules.errors import InputError, suggest
from actionbench.datamodules.view import View

DESCRIPTIVE_KEYS = ("name", "about", "pretraining", "ablations", "search")
# Short names for what is interpolated further down.
SHORTHANDS = ("backbone", "backbone_frames", "backbone_size", "weights_file")


@dataclass(frozen=True)
class Model:
    """`config` holds `views`, and either a `network` with its recipe or an `estimator` with its `steps`."""

    config: Mapping[str, Any]
    readers: Readers = field(default_factory=dict)  # For the views that ask for theirs.

    @staticmethod
    def of(section: Mapping[str, Any], readers: Readers | None = None) -> "Model":
        config = {key: value for key, value in section.items() if key not in DESCRIPTIVE_KEYS + SHORTHANDS}
        return Model(config, readers or {})

    def changed(self, changes: Mapping[str, Any]) -> "Model":
        return Model(overlay(self.config, changes), self.readers)

    @property
    def modalities(self) -> frozenset[str]:
        """Known without building anything."""
        return frozenset(filter(None, map(_modality, self._view_nodes)))

    @property
    def by_limb(self) -> bool:
        return bool(self.config.get("by_limb"))

    @property
    def is_neural(self) -> bool:
        return bool(self.config.get("network"))

    @property
    def multi_view(self) -> bool:
        return bool(self.config.get("multi_view", True))

    @cached_property
    def views(self) -> list[View]:
        views = [_build(self._sized(node), reader=self.readers.get(_modality(node))) for node in self._view_nodes]
        if not views or not all(isinstance(view, View) and is_dataclass(view) for view in views):
            raise InputError("Each entry of views needs a _target_ that is a View, such as video.views.Frames.")
        return views

    @cached_property
    def frozen_weights(self) -> dict[str, str]:
        return {origin: digest for view in self.views for origin, digest in view.weights.items()}

    @cached_property
    def weights(self) -> dict[str, str]:
        """The digest of all pretrained weights, by their origin. They are downloaded if need be."""
        return self.frozen_weights | (load_pretrained(self._network(2)) if self.is_neural else {})

    @property
    def source(self) -> str:
        """The digest of all the code that turns a batch into this model's probabilities."""
        adapter = NeuralRecognizer if self.is_neural else LimbRecognizer if self.by_limb else ClassicalRecognizer
        named = {locate(target).__module__ for target in targets(self.config)}
        if "__main__" in named:
            raise InputError("Put the model's classes in a file of their own, so that edits to them are noticed.")
        return source_digest({adapter.__module__, "actionbench.datamodules.module", *named})

    @property
    def recipe(self) -> Recipe:
        with explained("model"):
            return TypeAdapter(Recipe).validate_python(self.config)

    def build(self, num_classes: int, budget: Budget, seed: int) -> Recognizer:
        if self.by_limb:
            return LimbRecognizer([self._classical([view], 0, seed) for view in self.views], num_classes)
        if not self.is_neural:
            return self._classical(self.views, num_classes, seed)
        shapes = [view.input_shape for view in self.views]
        return NeuralRecognizer(partial(self._network, num_classes), shapes, self.recipe, budget, seed)

    def blank(self, num_classes: int, budget: Budget) -> Recognizer:
        """A recognizer to load saved state into."""
        if self.is_neural:
            return self.build(num_classes, budget, seed=0)
        empty = [ClassicalRecognizer(Pipeline([("estimator", "passthrough")]), num_classes, 0) for _ in self.views]
        return LimbRecognizer(empty, num_classes) if self.by_limb else empty[0]

    def check(self) -> None:
        """Build everything and run a network on made-up input, so that a mistake shows before any work."""
        if not self.config.get("views") or self.is_neural == bool(self.config.get("estimator")):
            raise InputError("A model needs views, and either a network or an estimator.")
        own = ["network", "batch_size", *(setting.name for setting in fields(Recipe))]
        own = own if self.is_neural else ["estimator", "steps", "by_limb"]
        shared = ("views", "multi_view")
        if unknown := [key for key, value in self.config.items() if key not in (*shared, *own) and value]:
            raise InputError(f"There is no model setting {unknown[0]}. {suggest(unknown[0], [*own, *shared])}")
        if self.is_neural and min(value for value in asdict(self.recipe).values() if not isinstance(value, str)) < 0:
            raise InputError("lr, weight_decay, label_smoothing and patience cannot be negative.")
        if not isinstance(size := self.config.get("batch_size") or 1, int) or size < 1:
            raise InputError("batch_size is a whole number from 1.")
        examples = [view.prepare(torch.tensor(view.example[None])) for view in self.views]
        classes = 7
        recognizer = self.build(classes, Budget(accelerator="cpu"), seed=0)
        if isinstance(recognizer, ClassicalRecognizer | LimbRecognizer):
            recognizer.check()
        elif (shape := recognizer.predict_proba([examples]).shape) != (1, classes):
            raise InputError(f"The network gave scores of shape {shape} for one sample and num_classes={classes}.")

    @property
    def _view_nodes(self) -> list[Any]:
        views = self.config.get("views")
        return [node for node in views.values() if node] if isinstance(views, Mapping) else []

    def _classical(self, views: Sequence[View], num_classes: int, seed: int) -> ClassicalRecognizer:
        steps = {**(self.config.get("steps") or {}), "estimator": self.config["estimator"]}
        shapes = [view.input_shape for view in views]
        offered = {"input_shape": shapes[0], "view_widths": [math.prod(shape) for shape in shapes]}
        built = [(name, _build(node, **offered)) for name, node in steps.items() if node]
        return ClassicalRecognizer(Pipeline(built), num_classes, seed)

    def _network(self, num_classes: int) -> nn.Module:
        shapes = [view.input_shape for view in self.views]
        sizes = {"num_classes": num_classes, "input_shape": shapes[0], "input_shapes": shapes}
        return _build(self.config["network"], **self.views[0].facts, **sizes)

    def _sized(self, view: Any) -> Any:
        """A setting of `auto` takes what the weights expect: the view's own, or else the network's."""
        if not isinstance(view, Mapping) or not (
            unset := [key for key in ("frames", "size") if view.get(key) == "auto"]
        ):
            return view
        for node in nodes([view, self.config.get("network")]):
            if expects := getattr(locate(node["_target_"]), "expects", None):
                return {**view, **{key: getattr(expects(node["name"]), key) for key in unset}}
        raise InputError(f"{unset[0]}=auto needs a pretrained model to take it from.")


def _modality(view: object) -> str:
    return getattr(locate(view["_target_"]), "modality", "") if isinstance(view, Mapping) and "_target_" in view else ""


def _build(node: Mapping[str, Any], **offered: object) -> Any:
    """Build a node, with those of the offered arguments that it asks for."""
    if not isinstance(node, Mapping) or "_target_" not in node:
        raise InputError(f"{node!r} needs a _target_ that names a class.")
    for target in targets(node):
        locate(target)
    asked = inspect.signature(locate(node["_target_"])).parameters
    arguments = {name: value for name, value in offered.items() if name in asked}
    try:
        return instantiate(node, _convert_="all", _partial_=True)(**arguments)
    except InstantiationException as error:
        raise error.__cause__ or error from None
    except TypeError as error:
        if "unexpected keyword argument" not in str(error):
            raise
        known = {name for target in targets(node) for name in inspect.signature(locate(target)).parameters}
        raise InputError(f"{error}. {suggest(str(error).split(chr(39))[1], known)}") from error
