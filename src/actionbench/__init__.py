"""Compare action recognizers under leak-free cross-validation."""

import random
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from actionbench.bench.api import InputError, SweepError, datamodule, leaderboard, load, predict, run

__all__ = ["InputError", "SweepError", "datamodule", "leaderboard", "load", "predict", "run"]


def __getattr__(name: str) -> object:
    # On first use, since the API imports torch and the command line often has no need to.
    if name in __all__:
        state = random.getstate()  # rich draws from it on import.
        api = import_module("actionbench.bench.api")
        random.setstate(state)
        return getattr(api, name)
    raise AttributeError(f"module 'actionbench' has no attribute {name!r}")
