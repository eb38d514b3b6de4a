"""Video files, and the views computed from them."""

from actionbench.datamodules.video.decoders import read_frames

__all__ = ["read_frames"]
