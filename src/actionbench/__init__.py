"""Compare action recognizers under leak-free cross-validation."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from actionbench.bench.api import InputError, SweepError, datamodule, leaderboard, predict, run

__all__ = ["InputError", "SweepError", "datamodule", "leaderboard", "predict", "run"]


def __getattr__(name: str) -> object:
    # On first use, since the API imports torch and the command line often has no need to.
    if name in __all__:
        return getattr(import_module("actionbench.bench.api"), name)
    raise AttributeError(f"module 'actionbench' has no attribute {name!r}")
