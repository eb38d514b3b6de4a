"""Video files, and the views computed from them."""

from importlib import import_module
from typing import TYPE_CHECKING

from actionbench.datamodules.video.decoders import read_frames

if TYPE_CHECKING:
    from actionbench.datamodules.video.clip import Clip, VideoView

__all__ = ["Clip", "VideoView", "read_frames"]


def __getattr__(name: str) -> object:
    # On first use, since views import torch and reading frames has no need to.
    if name in __all__:
        return getattr(import_module(f"{__name__}.clip"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
