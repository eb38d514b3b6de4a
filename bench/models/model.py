"""Turn a model's config into its views and its recognizer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, is_dataclass, replace
from functools import cached_property
from typing import Any

from actionbench.baselines.training.recipe import TrainerConfig
from actionbench.baselines.video.frozen import FrozenEncoder
from actionbench.baselines.video.last_blocks import FrozenBlocks
from actionbench.bench.config.hydra_adapter import locate
from actionbench.bench.config.nested import overlay, targets, updated
from actionbench.bench.data.dataset import data_of
from actionbench.bench.data.readers import Readers
from actionbench.bench.models.adapters import ADAPTERS, Adapter, adapter_type
from actionbench.bench.models.building import build, fitted_to_weights, pretrained_nodes
from actionbench.datamodules.base.identity import code_identity, definition_identity, is_user_code
from actionbench.datamodules.base.view import View
from actionbench.datamodules.errors import InputError, suggest

DESCRIPTIVE_KEYS = ("name", "about", "pretraining", "ablations", "search")
# Short names for what is interpolated further down.
SHORTHANDS = ("backbone", "backbone_frames", "backbone_size", "trained_blocks", "weights_file")
SHARED_KEYS = ("views", "multi_view")
# These hold parts under names that the user chooses, and null removes a part.
NAMED_PARTS = ("views", "steps")


@dataclass(frozen=True)
class Model:
    """`config` holds `views`, and the settings of one adapter."""

    config: Mapping[str, Any]
    readers: Readers = field(default_factory=dict)  # For the views that ask for theirs.
    device: str = "cpu"  # Where frozen encoders run.

    @staticmethod
    def of(section: Mapping[str, Any], readers: Readers | None = None) -> Model:
        config = {key: value for key, value in section.items() if key not in DESCRIPTIVE_KEYS + SHORTHANDS}
        return Model(config, readers or {})

    def changed(self, changes: Mapping[str, Any]) -> Model:
        """An ablation or a trial. One that picks another adapter leaves the former's settings behind."""
        changed = overlay(self.config, without_about(changes))
        for section in NAMED_PARTS:
            before, after = self.config.get(section) or {}, changed.get(section)
            if isinstance(after, Mapping) and (
                absent := [k for k, part in after.items() if not part and k not in before]
            ):
                raise InputError(f"There is no {section}.{absent[0]} to remove. {suggest(absent[0], before)}")
        former = set(self.adapter.settings) - set(adapter_type(changed).settings)
        kept = {key: value for key, value in changed.items() if key not in former or (value and key in changes)}
        return replace(self, config=kept)

    def on(self, trainer: TrainerConfig) -> Model:
        """With its frozen encoders on the trainer's device, and in its precision unless they name their own."""
        precision = {} if trainer.precision == "auto" else {"precision": trainer.precision}
        config = updated(self.config, lambda node: {**precision, **node} if _is_encoder(node) else {})
        return replace(self, config=config, device=str(trainer.device))

    def pinned(self, revisions: Mapping[str, str]) -> Model:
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
    def adapter(self) -> Adapter:
        return adapter_type(self.config)(self)

    @property
    def needs(self) -> set[str]:
        """What a dataset must offer."""
        return {*map(data_of, self.modalities), *self.adapter.needs}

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
        return self.frozen_weights | self.adapter.pretrained_weights()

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
    def code(self) -> str:
        """The identity of all the code that turns a recording into this model's outputs."""
        return code_of(self.config, self.adapter.recognizer_type)

    @cached_property
    def view_code(self) -> dict[str, str]:
        """The identity of each of the user's classes that its views are made of."""
        parts = {target: locate(target) for target in targets(self._view_nodes)}
        return {target: definition_identity(part) for target, part in parts.items() if is_user_code(part)}

    def check(self) -> None:
        """Build everything and run a network on made-up input, so that a mistake shows before any work."""
        known = [*self.adapter.settings, *SHARED_KEYS]
        others = {key for adapter in ADAPTERS for key in adapter.settings}
        switches = {adapter.key for adapter in ADAPTERS} | set(NAMED_PARTS)
        for key, value in self.config.items():
            # Another adapter's settings may be there only to be turned off.
            is_off = value is None or (not value and key in switches)
            if key not in known and not (key in others and is_off):
                raise InputError(f"There is no model setting {key}. {suggest(str(key), known)}")
        self.adapter.check([f"class {number}" for number in range(7)])

    @property
    def _view_nodes(self) -> list[Any]:
        views = self.config.get("views")
        return [node for node in views.values() if node] if isinstance(views, Mapping) else []


def without_about(changes: Mapping[str, Any]) -> dict[str, Any]:
    """An ablation may describe itself."""
    return {key: value for key, value in changes.items() if key != "about"}


def code_of(config: object, *others: Callable[..., Any]) -> str:
    """The identity of the classes that a config names, and of the others."""
    named = [locate(target) for target in targets(config)]
    if any(part.__module__ == "__main__" for part in named):
        raise InputError("Put the model's classes in a file of their own, so that edits to them are noticed.")
    return code_identity([*named, *others])


def _is_encoder(node: Mapping[str, Any]) -> bool:
    """Told by name, since a saved model's classes are not imported until they are trusted."""
    return any(node["_target_"] == f"{kind.__module__}.{kind.__name__}" for kind in (FrozenEncoder, FrozenBlocks))


def _modality(view: object) -> str:
    return getattr(locate(view["_target_"]), "modality", "") if isinstance(view, Mapping) and "_target_" in view else ""
