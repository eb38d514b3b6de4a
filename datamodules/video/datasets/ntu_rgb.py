"""The RGB videos of NTU RGB+D 60 and 120."""

from collections.abc import Sequence
from pathlib import Path

from actionbench.datamodules.catalog import Sample
from actionbench.datamodules.multimodal import ntu
from actionbench.datamodules.video.datasets import folders


def list_samples(
    root: Path,
    version: int = 120,
    split: str = "cross_subject",
    actions: str | int | Sequence[int | str] = "all",
) -> list[Sample]:
    videos = [path for path in folders.find_videos(root) if not path.stem.endswith("_ir")]
    return ntu.samples(root, videos, "video", version, split, actions)
