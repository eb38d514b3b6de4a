"""Turn a model's config into its views and its recognizer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, is_dataclass, replace
from functools import cached_property, partial
from typing import Any

import torch
from pydantic import TypeAdapter
from sklearn.pipeline import Pipeline
from torch import nn

from actionbench.baselines.classical import ClassicalRecognizer
from actionbench.baselines.imu.limbs import LimbRecognizer
from actionbench.baselines.neural import NeuralRecognizer
from actionbench.baselines.pretrained import load_pretrained
from actionbench.baselines.recipe import Budget, Recipe
from actionbench.baselines.recognizer import Recognizer
from actionbench.baselines.video.frozen import FrozenEncoder
from actionbench.bench.config.building import build, fitted_to_weights, pretrained_nodes
from actionbench.bench.config.model_keys import apply_changes, check_keys
from actionbench.bench.config.nested import targets, updated
from actionbench.bench.config.readers import Readers
from actionbench.bench.config.settings import explained, locate
from actionbench.datamodules.digests import source_digest
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.view import View

DESCRIPTIVE_KEYS = ("name", "about", "pretraining", "ablations", "search")
# Short names for what is interpolated further down.
SHORTHANDS = ("backbone", "backbone_frames", "backbone_size", "weights_file")


@dataclass(frozen=True)
class Model:
    """`config` holds `views`, and either a `network` with its recipe or an `estimator` with its `steps`."""

    config: Mapping[str, Any]
    readers: Readers = field(default_factory=dict)  # For the views that ask for theirs.
    device: str = "cpu"  # Where frozen encoders run.

    @staticmethod
    def of(section: Mapping[str, Any], readers: Readers | None = None) -> "Model":
        config = {key: value for key, value in section.items() if key not in DESCRIPTIVE_KEYS + SHORTHANDS}
        return Model(config, readers or {})

    def changed(self, changes: Mapping[str, Any]) -> "Model":
        return replace(self, config=apply_changes(self.config, changes))

    def on(self, budget: Budget) -> "Model":
        """With its frozen encoders on the trainer's device, and in its precision unless they name their own."""
        precision = {} if budget.precision == "auto" else {"precision": budget.precision}
        config = updated(self.config, lambda node: {**precision, **node} if _is_encoder(node) else {})
        return replace(self, config=config, device=str(budget.device))

    def pinned(self, revisions: Mapping[str, str]) -> "Model":
        """With its pretrained models taken from those commits."""

        def pin(node: Mapping[str, Any]) -> dict[str, str]:
            name = str(node.get("name"))
            return {"name": f"{name.partition('@')[0]}@{revisions[name]}"} if name in revisions else {}

        return replace(self, config=updated(self.config, pin))

    @cached_property
    def fitted_config(self) -> dict[str, Any]:
        """The config with all that the views take from pretrained weights written out."""
        views = self.config.get("views")
        parts = views.items() if isinstance(views, Mapping) else []
        return {**self.config, "views": {k: fitted_to_weights(view, self.config.get("network")) for k, view in parts}}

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
        placed = updated(self.fitted_config["views"], lambda node: {"device": self.device} if _is_encoder(node) else {})
        views = [build(node, reader=self.readers.get(_modality(node))) for node in placed.values() if node]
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

    @cached_property
    def revisions(self) -> dict[str, str]:
        """The commit of each model that comes from the Hugging Face Hub, by its name."""
        commits = {
            node["name"]: revision(node["name"])
            for node in pretrained_nodes(self.config)
            if node.get("pretrained", True) and not node.get("weights_file")
            if (revision := getattr(locate(node["_target_"]), "revision", None))
        }
        return {name: commit for name, commit in commits.items() if commit}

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
        check_keys(self.config)
        if self.is_neural and min(value for value in asdict(self.recipe).values() if not isinstance(value, str)) < 0:
            raise InputError("lr, weight_decay, label_smoothing and patience cannot be negative.")
        if (size := self.config.get("batch_size")) is not None and (not isinstance(size, int) or size < 1):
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
        built = [(name, build(node, **offered)) for name, node in steps.items() if node]
        return ClassicalRecognizer(Pipeline(built), num_classes, seed)

    def _network(self, num_classes: int) -> nn.Module:
        shapes = [view.input_shape for view in self.views]
        sizes = {"num_classes": num_classes, "input_shape": shapes[0], "input_shapes": shapes}
        return build(self.config["network"], **self.views[0].facts, **sizes)


def _is_encoder(node: Mapping[str, Any]) -> bool:
    """Told by name, since a saved model's classes are not imported until they are trusted."""
    return node["_target_"] == f"{FrozenEncoder.__module__}.{FrozenEncoder.__name__}"


def _modality(view: object) -> str:
    return getattr(locate(view["_target_"]), "modality", "") if isinstance(view, Mapping) and "_target_" in view else ""
