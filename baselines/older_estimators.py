"""Open estimators that an older scikit-learn saved. Its version 1.10 gave trees categorical splits."""

import inspect
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.tree import DecisionTreeClassifier

SCHEMA = "schema.json"
# What a fitted tree or forest has when none of its features is categorical.
NO_CATEGORIES = dict.fromkeys(("is_categorical_", "_categorical_encoder", "_preprocessor", "_categorical_counts"))


def with_current_trees(file: Path) -> bytes:
    """A skops archive, in which each tree has the arguments and the fields that trees have now."""
    with ZipFile(file) as archive:
        schema = json.loads(archive.read(SCHEMA))
        if not (trees := [tree for tree in _trees(schema) if len(tree["__reduce__"]["args"]["content"]) == 3]):
            return file.read_bytes()
        parts = {name: archive.read(name) for name in archive.namelist()}
    _, (*_, uncategorical), state = DecisionTreeClassifier().fit([[0], [1]], [0, 1]).tree_.__reduce__()
    split, leaf = state["nodes"][:2]
    for number, tree in enumerate(trees):
        arguments, stored = tree["__reduce__"]["args"]["content"], tree["content"]["content"]["nodes"]["file"]
        old = np.load(io.BytesIO(parts[stored]))
        nodes = np.array([split, leaf])[(old["left_child"] == -1).astype(int)]
        for field in old.dtype.names:
            nodes[field] = old[field]
        parts[stored] = _saved(nodes)
        parts[name := f"categories{number}.npy"] = _saved(uncategorical.repeat(int(arguments[0]["content"])))
        arguments.append(arguments[1] | {"file": name, "__id__": -1 - number})
    with ZipFile(upgraded := io.BytesIO(), "w") as archive:
        for name, content in (parts | {SCHEMA: json.dumps(schema).encode()}).items():
            archive.writestr(name, content)
    return upgraded.getvalue()


def add_newer_settings(estimator: BaseEstimator) -> None:
    """Those that its class has gained since get their defaults."""
    if type(estimator).__module__.startswith("sklearn."):
        parameters = inspect.signature(type(estimator)).parameters.values()
        defaults = {one.name: one.default for one in parameters if one.default is not one.empty}
        if "categorical_features" in defaults.keys() - vars(estimator).keys():
            defaults |= NO_CATEGORIES
        vars(estimator).update(defaults | vars(estimator))


def _trees(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict) and node.get("__loader__") == "TreeNode":
        yield node
    elif isinstance(node, dict | list):
        for part in node.values() if isinstance(node, dict) else node:
            yield from _trees(part)


def _saved(array: np.ndarray) -> bytes:
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()
