"""Build the classes that a model's config names, and fit its views to any pretrained weights."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from actionbench.bench.config.hydra_adapter import factory, locate
from actionbench.bench.config.nested import nodes, targets
from actionbench.bench.config.signatures import signature
from actionbench.datamodules.errors import InputError, suggest
from actionbench.datamodules.video.views import Frames

FRAMES_FOR_IMAGE_MODELS = 4


def build(node: Mapping[str, Any], /, **offered: object) -> Any:
    """Build a node, with those of the offered arguments that it asks for."""
    if not isinstance(node, Mapping) or "_target_" not in node:
        raise InputError(f"{node!r} needs a _target_ that names a class.")
    for part in nodes(node):
        _refuse_swallowed(part)
    asked = signature(locate(node["_target_"])).parameters
    arguments = {name: value for name, value in offered.items() if name in asked}
    try:
        return factory(node)(**arguments)
    except TypeError as error:
        if "unexpected keyword argument" not in str(error):
            raise
        known = {name for target in targets(node) for name in signature(locate(target)).parameters}
        raise InputError(f"{error}. {suggest(str(error).split(chr(39))[1], known)}") from error


def build_with_defaults(node: Mapping[str, Any], /, **offered: object) -> Any:
    """As `build`, but what the node says itself stands. A node that names a function gives that function."""
    if not isinstance(locate(node["_target_"]), type) and not offered:
        return factory(node)
    return build(node, **{name: value for name, value in offered.items() if name not in node})


def _refuse_swallowed(node: Mapping[str, Any]) -> None:
    """XGBoost's estimators accept any keyword, so one that nearly names a parameter would have no effect."""
    built = locate(node["_target_"])
    if isinstance(built, type) and hasattr(built, "get_params"):
        known = {name for base in built.__mro__ for name in signature(vars(base).get("__init__", id)).parameters}
        for key in node.keys() - known:
            if near := get_close_matches(key, known, n=1, cutoff=0.85):
                raise InputError(f"{built.__name__} has no setting {key}. Did you mean {near[0]}?")


def pretrained_nodes(config: object) -> Iterator[Mapping[str, Any]]:
    """The nodes that name a published model."""
    return (node for node in nodes(config) if "name" in node and hasattr(locate(node["_target_"]), "expects"))


def fitted_to_weights(view: Any, network: object) -> Any:
    """A view's node, with what the weights expect in place of `auto`: its encoder's weights, or else the network's.

    Frames are also cut, resized and spaced as such weights need, unless the node says otherwise.
    """
    if not isinstance(view, Mapping) or "_target_" not in view:
        return view
    unset = [key for key in ("frames", "size", "fps") if view.get(key) == "auto"]
    is_frames = locate(view["_target_"]) is Frames
    node = next(pretrained_nodes([view, network]), None)
    if unset and not node:
        raise InputError(f"{unset[0]}=auto needs a pretrained model to take it from.")
    if not node or not (unset or is_frames):
        return view
    expects = locate(node["_target_"]).expects(node["name"])  # type: ignore[attr-defined]
    defaults = {"interpolate": True, "crop_first": True, "fps": expects.fps} if is_frames else {}
    expects = replace(expects, frames=expects.frames or FRAMES_FOR_IMAGE_MODELS)
    return {**defaults, **view, **{key: getattr(expects, key) for key in unset}}
